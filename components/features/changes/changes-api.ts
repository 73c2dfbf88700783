import { queryOptions } from '@tanstack/react-query';
import { api, withQuery } from '@/components/platform/api';
import {
  type ChangeList,
  changeList,
  type ChangeScope,
  type ChangeTarget,
  type FileVersions,
  fileVersions,
  revertDone,
  type RevertRequest,
} from '@/lib/protocol/changes';

type Query<Data> = ReturnType<typeof queryOptions<Data, Error, Data, unknown[]>>;

/** The list and the files of one scope share the start of their key, and so are refreshed together. */
export function changesKey(sessionId: string, scope?: ChangeScope): unknown[] {
  return scope ? ['changes', sessionId, scope] : ['changes', sessionId];
}

export function changeListQuery(sessionId: string, scope: ChangeScope): Query<ChangeList> {
  return queryOptions({
    queryKey: [...changesKey(sessionId, scope), 'list'],
    queryFn: () => api.get(withQuery(`/sessions/${sessionId}/changes`, { scope }), changeList),
    staleTime: 0,
    // That would wake a sandbox that has stopped, in which nothing can have changed.
    refetchOnWindowFocus: false,
  });
}

export function versionsQuery(
  sessionId: string,
  scope: ChangeScope,
  { path, oldPath }: ChangeTarget,
): Query<FileVersions> {
  const address = withQuery(`/sessions/${sessionId}/changes/file`, { scope, path, oldPath });
  return queryOptions({
    queryKey: [...changesKey(sessionId, scope), address],
    queryFn: () => api.get(address, fileVersions),
    staleTime: 0,
    gcTime: 30_000,
  });
}

/** Gives the id by which it is undone. */
export async function postRevert(
  sessionId: string,
  scope: ChangeScope,
  revert: RevertRequest,
): Promise<string> {
  return (await api.exchange('POST', `/sessions/${sessionId}/reverts`, { ...revert, scope }, revertDone)).id;
}

export function undoRevert(sessionId: string, id: string): Promise<void> {
  return api.send('DELETE', `/sessions/${sessionId}/reverts/${id}`);
}
