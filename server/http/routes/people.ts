import type { Auth } from '@/server/auth/auth';
import type { Database } from '@/server/db/database';
import type { Route } from '@/server/http/route';
import type { Sessions } from '@/server/session/sessions';
import { accountRoutes } from './accounts';
import { sessionAccessRoutes } from './session-access';
import { userRoutes } from './users';

interface Dependencies {
  auth: Auth;
  database: Database;
  sessions: Pick<Sessions, 'enforceAuthority'>;
}

/** Every route about who may get in and what they may do. */
export function peopleRoutes({ auth, database, sessions }: Dependencies): Route[] {
  /** Resolves once the sockets and the work that people are no longer entitled to have ended. */
  async function roleChanged(): Promise<void> {
    auth.changes.announce();
    await sessions.enforceAuthority();
  }

  return [
    ...accountRoutes({ auth }),
    ...userRoutes({ auth, database, roleChanged }),
    ...sessionAccessRoutes({ database, roleChanged }),
  ];
}
