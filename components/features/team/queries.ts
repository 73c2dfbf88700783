// The board, the teammates and the mail, each fetched again after the events that change it.
import {
  hashKey,
  type QueryKey,
  useInfiniteQuery,
  type UseInfiniteQueryResult,
  useQuery,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useEffect, useEffectEvent, useState } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery, routeKey } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import type { EventType } from '@/lib/protocol/events';
import type { MailPage, Task, TeamState } from '@/lib/protocol/team';

const SETTLE_MS = 200;

const TEAM_CHANGES: EventType[] = [
  'teammate.changed',
  'task.changed',
  'team.paused',
  'message.queued',
  'model.replied',
  'turn.ended',
  'approval.requested',
  'approval.answered',
  'approval.withdrawn',
];

export type Letter = MailPage['mail'][number];

export function useTasks(): UseQueryResult<Task[]> {
  const options = apiQuery('/sessions/{id}/tasks', { id: useWorkspace().sessionId });
  const query = useQuery({ ...options, select: ({ tasks }) => tasks });
  useRefetchAfter(['task.changed'], options.queryKey, query);
  return query;
}

export function useTeam(): UseQueryResult<TeamState> {
  const options = apiQuery('/sessions/{id}/team', { id: useWorkspace().sessionId });
  const query = useQuery(options);
  useRefetchAfter(TEAM_CHANGES, options.queryKey, query);
  return query;
}

/** Newest first. */
export function useMail(): UseInfiniteQueryResult<Letter[]> {
  const id = useWorkspace().sessionId;
  const queryKey = routeKey('/sessions/{id}/team/mail', { id });
  const query = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam }) =>
      api.get('/sessions/{id}/team/mail', { id, query: { before: pageParam || undefined } }),
    initialPageParam: 0,
    getNextPageParam: ({ mail, more }) => (more ? mail.at(-1)?.seq : undefined),
    select: ({ pages }) => pages.flatMap(({ mail }) => mail).filter(isFirstCopy),
  });
  useRefetchAfter(['message.queued'], queryKey, query);
  return query;
}

/** Mail to everyone is stored once for each recipient, at one moment. */
function isFirstCopy({ from, to, at, text, recipient }: Letter, index: number, letters: Letter[]): boolean {
  const last = letters[index - 1];
  return to === recipient || !(last?.from === from && last.to === to && last.at === at && last.text === text);
}

/** The event that each query was last fetched for. Several views may follow one. */
const fetchedFor = new Map<string, number>();

/** One request at a time, and one after the last event, however busy the team is. */
function useRefetchAfter(
  types: EventType[],
  queryKey: QueryKey,
  { isFetching, refetch }: { isFetching: boolean; refetch: () => unknown },
): void {
  const seq = useSession(({ latest }) => Math.max(...types.map((type) => latest[type]?.seq ?? 0)));
  const [handled, setHandled] = useState(seq);
  const due = seq !== handled && !isFetching;
  const handle = useEffectEvent(() => {
    if (fetchedFor.get(hashKey(queryKey)) !== seq) refetch();
    fetchedFor.set(hashKey(queryKey), seq);
    setHandled(seq);
  });
  useEffect(() => {
    if (!due) return;
    const timer = setTimeout(handle, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [due, handled]);
}
