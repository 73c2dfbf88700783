import { useQueryClient } from '@tanstack/react-query';
import { useEffect } from 'react';
import { useSession } from '@/components/platform/session/session';
import { repositoryQuery, trustQuery } from './queries';

const REFRESH_MS = 30_000;

/** Maintainers give and withdraw trust without a word on this session's socket. */
export function useFreshTrust(projectId: string): void {
  const queries = useQueryClient();
  const status = useSession(({ state }) => state?.status);
  useEffect(() => {
    const refresh = (): void => {
      for (const { queryKey } of [trustQuery(projectId), repositoryQuery(projectId)]) {
        if (!document.hidden) void queries.invalidateQueries({ queryKey }, { cancelRefetch: false });
      }
    };
    refresh();
    const timer = setInterval(refresh, REFRESH_MS);
    // Two windows side by side are both visible, so going from one to the other is only a change of focus.
    addEventListener('focus', refresh);
    return () => {
      clearInterval(timer);
      removeEventListener('focus', refresh);
    };
  }, [queries, projectId, status]);
}
