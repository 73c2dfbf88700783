import type { ReactNode } from 'react';
import { SessionProvider, useSession } from '@/components/platform/session/session';
import type { SessionState } from '@/lib/protocol/sessions';
import { MissingPage, PendingPage } from './page';

type Props = { what: string; children: ReactNode };

/** Connects a page to its session, and stands in for the page until that has opened, or once it is gone. */
export function OpenedSession({ id, ...page }: Props & { id: string }): ReactNode {
  return (
    <SessionProvider id={id}>
      <OnceOpen {...page} />
    </SessionProvider>
  );
}

function OnceOpen({ what, children }: Props): ReactNode {
  const open = useSession((view) => view.state !== undefined);
  const gone = useSession((view) => view.connection === 'gone');
  const problem = useSession((view) => view.problem);
  if (gone) return <MissingPage what={what} />;
  if (open) return children;
  const failure = problem ? { error: new Error(problem), refetch: () => location.reload() } : undefined;
  return <PendingPage what={what} query={failure} />;
}

/** As `useSession`, for what lies inside `OpenedSession` and so can count on the state. */
export function useOpenedSession<T>(selector: (state: SessionState) => T): T {
  return useSession(({ state }) => {
    if (!state) throw new Error('The state is certain only inside <OpenedSession>');
    return selector(state);
  });
}
