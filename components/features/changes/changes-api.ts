import { QueryClient, type UseQueryOptions } from '@tanstack/react-query';
import { api } from '@/components/platform/api';
import { apiQuery, routeKey } from '@/components/platform/queries';
import type {
  ChangeList,
  ChangeScope,
  ChangeTarget,
  FileVersions,
  RevertRequest,
} from '@/lib/protocol/changes';

const LIST = '/sessions/{id}/changes';
const VERSIONS = '/sessions/{id}/changes/file';

/** The list and the files of one scope, or of all, are refreshed together. */
export async function refreshChanges(queries: QueryClient, id: string, scope?: ChangeScope): Promise<void> {
  const params = scope ? { id, query: { scope } } : { id };
  await Promise.all(
    ([LIST, VERSIONS] as const).map((route) =>
      queries.invalidateQueries({ queryKey: routeKey(route, params) }),
    ),
  );
}

export function changeListQuery(id: string, scope: ChangeScope): UseQueryOptions<ChangeList> {
  return {
    ...apiQuery(LIST, { id, query: { scope } }),
    staleTime: 0,
    // That would wake a sandbox that has stopped, in which nothing can have changed.
    refetchOnWindowFocus: false,
  };
}

export function versionsQuery(
  id: string,
  scope: ChangeScope,
  { path, oldPath }: ChangeTarget,
): UseQueryOptions<FileVersions> {
  return { ...apiQuery(VERSIONS, { id, query: { scope, path, oldPath } }), staleTime: 0, gcTime: 30_000 };
}

/** Gives the id by which it is undone. */
export async function postRevert(
  sessionId: string,
  scope: ChangeScope,
  revert: RevertRequest,
): Promise<string> {
  return (await api.post('/sessions/{id}/reverts', { id: sessionId, body: { ...revert, scope } })).id;
}

export function undoRevert(sessionId: string, id: string): Promise<void> {
  return api.delete('/sessions/{id}/reverts/{revertId}', { id: sessionId, revertId: id });
}
