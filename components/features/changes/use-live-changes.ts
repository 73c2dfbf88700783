import { useQuery, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useEffectEvent, useMemo } from 'react';
import { useFileChanges } from '@/components/platform/session/file-changes';
import { useSession } from '@/components/platform/session/session';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { parentOf } from '@/components/platform/workspace/workspace-paths';
import type { ChangeList, ChangeScope } from '@/lib/protocol/changes';
import { changeListQuery, refreshChanges } from './changes-api';

const SETTLE_MS = 250;
const MAX_WATCHED = 200;

/** The lists that are about to be fetched. Several views may follow one. */
const due = new Set<string>();

/** The list, fetched again when files may have changed: one request at a time, and one after the last change. */
export function useLiveChanges(scope: ChangeScope, enabled = true): UseQueryResult<ChangeList> {
  const { sessionId } = useWorkspace();
  const queries = useQueryClient();
  const options = changeListQuery(sessionId, scope);
  const list = useQuery({ ...options, enabled });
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
    // A request that is under way may have missed the change.
    await queries
      .getQueryCache()
      .find(options)
      ?.promise?.catch(() => undefined);
    due.delete(name);
    await refreshChanges(queries, sessionId, scope);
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
