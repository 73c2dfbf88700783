import { createContext, type ReactNode, useContext, useEffect, useMemo, useSyncExternalStore } from 'react';
import { useStore } from 'zustand';
import { useUser } from '@/components/platform/account';
import { workspaceStorage } from '@/components/platform/browser-storage';
import type { Teammate } from '@/lib/protocol/team';
import { sessionApi } from './session-api';
import { SessionClient } from './session-client';
import type { OutboxView } from './session-outbox';
import type { SessionView } from './session-view';
import { typedTextIn } from './typed-text';

const ClientContext = createContext<SessionClient | undefined>(undefined);

type Props = {
  id: string;
  /** Whose transcript and outbox it gives, in place of the main agent's. It must keep its identity. */
  teammate?: Pick<Teammate, 'id' | 'name'>;
  children: ReactNode;
};

export function SessionProvider({ id, teammate, children }: Props): ReactNode {
  const userId = useUser().id;
  const client = useMemo(
    () =>
      new SessionClient(sessionApi(id, teammate), typedTextIn(workspaceStorage(userId, id, teammate?.id))),
    [id, teammate, userId],
  );
  useEffect(() => client.start(), [client]);
  return (
    <ClientContext key={id} value={client}>
      {children}
    </ClientContext>
  );
}

export function useSessionClient(): SessionClient {
  const client = useContext(ClientContext);
  if (!client) throw new Error('A session is available only inside <SessionProvider>');
  return client;
}

/** Renders again when the selected value changes identity, so a selector must not build a new object. */
export function useSession<T>(selector: (view: SessionView) => T): T {
  return useStore(useSessionClient().store, selector);
}

const subscribeToNothing = () => (): void => {};

/** As `useSession`, for the chat's rows: a share draws them too, with no session, and they get nothing. */
export function useLiveSession<T>(selector: (view: SessionView) => T): T | undefined {
  const store = useContext(ClientContext)?.store;
  return useSyncExternalStore(
    store?.subscribe ?? subscribeToNothing,
    () => store && selector(store.getState()),
  );
}

export function useOutbox<T>(selector: (view: OutboxView) => T): T {
  return useStore(useSessionClient().outbox.store, selector);
}
