// The board, the teammates and the mail, each fetched again after the events that change it.
import {
  useInfiniteQuery,
  type UseInfiniteQueryResult,
  useQuery,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useEffect, useEffectEvent, useState } from 'react';
import { api, withQuery } from '@/components/platform/api';
import { useSession } from '@/components/platform/session/session';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import type { EventType } from '@/lib/protocol/events';
import { type MailPage, mailPage, type Task, taskList, type TeamState, teamState } from '@/lib/protocol/team';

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
  const path = `/sessions/${useWorkspace().sessionId}/tasks`;
  const query = useQuery({ queryKey: [path], queryFn: async () => (await api.get(path, taskList)).tasks });
  useRefetchAfter(['task.changed'], path, query);
  return query;
}

export function useTeam(): UseQueryResult<TeamState> {
  const path = `/sessions/${useWorkspace().sessionId}/team`;
  const query = useQuery({ queryKey: [path], queryFn: () => api.get(path, teamState) });
  useRefetchAfter(TEAM_CHANGES, path, query);
  return query;
}

/** Newest first. */
export function useMail(): UseInfiniteQueryResult<Letter[]> {
  const path = `/sessions/${useWorkspace().sessionId}/team/mail`;
  const query = useInfiniteQuery({
    queryKey: [path],
    queryFn: ({ pageParam }) => api.get(withQuery(path, { before: pageParam || undefined }), mailPage),
    initialPageParam: 0,
    getNextPageParam: ({ mail, more }) => (more ? mail.at(-1)?.seq : undefined),
    select: ({ pages }) => pages.flatMap(({ mail }) => mail).filter(isFirstCopy),
  });
  useRefetchAfter(['message.queued'], path, query);
  return query;
}

/** Mail to everyone is stored once for each recipient, at one moment. */
function isFirstCopy({ from, to, at, text, recipient }: Letter, index: number, letters: Letter[]): boolean {
  const last = letters[index - 1];
  return to === recipient || !(last?.from === from && last.to === to && last.at === at && last.text === text);
}

/** The event that each path was last fetched for. Several views may follow one. */
const fetchedFor = new Map<string, number>();

/** One request at a time, and one after the last event, however busy the team is. */
function useRefetchAfter(
  types: EventType[],
  path: string,
  { isFetching, refetch }: { isFetching: boolean; refetch: () => unknown },
): void {
  const seq = useSession(({ latest }) => Math.max(...types.map((type) => latest[type]?.seq ?? 0)));
  const [handled, setHandled] = useState(seq);
  const due = seq !== handled && !isFetching;
  const handle = useEffectEvent(() => {
    if (fetchedFor.get(path) !== seq) refetch();
    fetchedFor.set(path, seq);
    setHandled(seq);
  });
  useEffect(() => {
    if (!due) return;
    const timer = setTimeout(handle, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [due, handled]);
}
