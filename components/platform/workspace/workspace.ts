import { createContext, use } from 'react';
import type { WorkspaceStorage } from '@/components/platform/browser-storage';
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
