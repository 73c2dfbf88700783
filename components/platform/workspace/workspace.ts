import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { createContext, use } from 'react';
import type { WorkspaceStorage } from '@/components/platform/browser-storage';
import { routeKey } from '@/components/platform/queries';
import type { Layout } from './layout';
import type { OpenFiles } from './open-files';
import type { WorkspaceFiles } from './workspace-files';

/** What the panes of one session share. */
export type Workspace = {
  sessionId: string;
  files: WorkspaceFiles;
  storage: WorkspaceStorage;
  editor: OpenFiles;
  layout: Layout;
  readOnly: boolean;
  /** Opens a file at a person's wish, and on a phone brings the editor to the front. */
  openFile: (...open: Parameters<OpenFiles['open']>) => void;
};

export const WorkspaceContext = createContext<Workspace | undefined>(undefined);

export function useWorkspace(): Workspace {
  const workspace = use(WorkspaceContext);
  if (!workspace) throw new Error("A workspace is available only on a session's page");
  return workspace;
}

/** The workspace's paths that best fit what is typed. The answer to an earlier keystroke stands in meanwhile. */
export function usePathMatches(query: string, limit: number, enabled: boolean): UseQueryResult<string[]> {
  const { sessionId: id, files } = useWorkspace();
  return useQuery({
    queryKey: routeKey('/sessions/{id}/paths', { id, query: { query, limit } }),
    queryFn: ({ signal }) => files.match(query, limit, signal),
    enabled,
    placeholderData: keepPreviousData,
    gcTime: 0,
    retry: false,
  });
}
