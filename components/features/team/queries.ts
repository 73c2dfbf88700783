import {
  useInfiniteQuery,
  type UseInfiniteQueryResult,
  useQuery,
  type UseQueryResult,
} from '@tanstack/react-query';
import { api } from '@/components/platform/api';
import { apiQuery, routeKey } from '@/components/platform/queries';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import type { MailPage, Task, TeamState } from '@/lib/protocol/team';

export type Letter = MailPage['mail'][number];

export function useTasks(): UseQueryResult<Task[]> {
  const options = apiQuery('/sessions/{id}/tasks', { id: useWorkspace().sessionId });
  return useQuery({ ...options, select: ({ tasks }) => tasks });
}

export function useTeam(): UseQueryResult<TeamState> {
  return useQuery(apiQuery('/sessions/{id}/team', { id: useWorkspace().sessionId }));
}

/** Newest first. */
export function useMail(): UseInfiniteQueryResult<Letter[]> {
  const id = useWorkspace().sessionId;
  return useInfiniteQuery({
    queryKey: routeKey('/sessions/{id}/team/mail', { id }),
    queryFn: ({ pageParam }) =>
      api.get('/sessions/{id}/team/mail', { id, query: { before: pageParam || undefined } }),
    initialPageParam: 0,
    getNextPageParam: ({ mail, more }) => (more ? mail.at(-1)?.seq : undefined),
    select: ({ pages }) => pages.flatMap(({ mail }) => mail).filter(isFirstCopy),
  });
}

/** Mail to everyone is stored once for each recipient, at one moment. */
function isFirstCopy({ from, to, at, text, recipient }: Letter, index: number, letters: Letter[]): boolean {
  const last = letters[index - 1];
  return to === recipient || !(last?.from === from && last.to === to && last.at === at && last.text === text);
}
