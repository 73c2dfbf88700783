import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { UserContext } from '@/components/platform/account';
import { hasStatus } from '@/components/platform/api';
import { followChanges } from '@/components/platform/live';
import { apiQuery } from '@/components/platform/queries';
import { ErrorState } from '@/components/ui/empty-state';
import { Loading } from '@/components/ui/spinner';

/** Shows its children once it is known who is signed in. On a 401 the API client leaves for the sign-in page. */
export function SignedIn({ children }: { children: ReactNode }): ReactNode {
  const { data, error, refetch } = useQuery(apiQuery('/me'));
  useEffect(() => data && followChanges(), [data]);
  if (data) return <UserContext value={data}>{children}</UserContext>;
  return (
    <main className="h-dvh">
      <title>Berth</title>
      {error && !hasStatus(error, 401) ? (
        <ErrorState title="Berth could not be loaded" error={error} onRetry={refetch} />
      ) : (
        <Loading label="Loading…" />
      )}
    </main>
  );
}
