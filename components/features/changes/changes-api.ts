import { useQuery, type UseQueryOptions, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useEffectEvent, useMemo } from 'react';
import { apiQuery, refreshInTurn, routeKey } from '@/components/platform/queries';
import { useFileChanges } from '@/components/platform/session/file-changes';
import { useSession } from '@/components/platform/session/session';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { parentOf } from '@/components/platform/workspace/workspace-paths';
import type { ChangeList, ChangeScope, ChangeTarget, FileVersions } from '@/lib/protocol/changes';

const LIST = '/sessions/{id}/changes';
const VERSIONS = '/sessions/{id}/changes/file';

/** The list and the files of one scope, or of all, are refreshed together. */
export async function refreshChanges(id: string, scope?: ChangeScope): Promise<void> {
  const params = scope ? { id, query: { scope } } : { id };
  await Promise.all([refreshInTurn(routeKey(LIST, params)), refreshInTurn(routeKey(VERSIONS, params))]);
}

export function changeListQuery(id: string, scope: ChangeScope): UseQueryOptions<ChangeList> {
  return {
    ...apiQuery(LIST, { id, query: { scope } }),
    // That would wake a sandbox that has stopped, in which nothing can have changed.
    refetchOnWindowFocus: false,
  };
}

export function versionsQuery(
  id: string,
  scope: ChangeScope,
  { path, oldPath }: ChangeTarget,
): UseQueryOptions<FileVersions> {
  return { ...apiQuery(VERSIONS, { id, query: { scope, path, oldPath } }), gcTime: 30_000 };
}

const SETTLE_MS = 250;
const MAX_WATCHED = 200;

/** The lists that are about to be fetched. Several views may follow one. */
const due = new Set<string>();

/** The list, fetched again when files may have changed: one request at a time, and one after the last change. */
export function useLiveChanges(scope: ChangeScope, enabled = true): UseQueryResult<ChangeList> {
  const { sessionId } = useWorkspace();
  const list = useQuery({ ...changeListQuery(sessionId, scope), enabled });
  const folders = useMemo(() => {
    const parents = list.data?.files.map(({ path }) => parentOf(path)) ?? [];
    // A commit changes nothing but `.git`.
    return [...new Set(['', '.git', ...parents])].slice(0, MAX_WATCHED);
  }, [list.data]);

  const name = `${sessionId} ${scope}`;
  const refresh = async (): Promise<void> => {
    if (due.has(name)) return;
    due.add(name);
    await new Promise((settled) => setTimeout(settled, SETTLE_MS));
    due.delete(name);
    await refreshChanges(sessionId, scope);
  };
  useFileChanges(folders, () => void refresh());
  // A new turn has a new checkpoint to compare with.
  const running = useSession((view) => view.state?.status === 'running');
  const onTurn = useEffectEvent(() => scope === 'turn' && refresh());
  useEffect(() => {
    if (running) void onTurn();
  }, [running]);
  return list;
}
