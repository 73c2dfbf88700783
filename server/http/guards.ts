import type { User } from '@/lib/protocol/accounts';
import {
  type ProjectAction,
  type ProjectWithRole,
  requireAccount,
  requireAdmin,
  requireApiToken,
  requireApproval,
  requireProject,
  requireSession,
  type SessionAction,
} from '@/server/auth/access';
import type { ApiTokenRow } from '@/server/db/api-tokens';
import type { ApprovalRow } from '@/server/db/approvals';
import type { Database } from '@/server/db/database';
import type { SessionRow } from '@/server/db/sessions';

/** Each access that a route can state, and what its handler gets. The path's `{id}` names what is checked. */
export type Granted = {
  public: object;
  user: { user: User };
  admin: { user: User };
  'self-or-admin': { user: User; account: User };
  'token-owner-or-admin': { user: User; token: ApiTokenRow };
  'approval:answer': { user: User; approval: ApprovalRow; session: SessionRow };
} & Record<`project:${ProjectAction}`, { user: User; project: ProjectWithRole }> &
  Record<`session:${SessionAction}`, { user: User; session: SessionRow }>;

export type Access = keyof Granted;

type Guard<Grant> = (database: Database, user: User, id: string) => Grant;

const project =
  (action: ProjectAction): Guard<Granted['project:view']> =>
  (database, user, id) => ({ user, project: requireProject(database, user, id, action) });

const session =
  (action: SessionAction): Guard<Granted['session:view']> =>
  (database, user, id) => ({ user, session: requireSession(database, user, id, action) });

export const guards: { [Name in Exclude<Access, 'public'>]: Guard<Granted[Name]> } = {
  user: (_database, user) => ({ user }),
  admin: (_database, user) => {
    requireAdmin(user);
    return { user };
  },
  'self-or-admin': (database, user, id) => ({ user, account: requireAccount(database, user, id) }),
  'token-owner-or-admin': (database, user, id) => ({ user, token: requireApiToken(database, user, id) }),
  'approval:answer': (database, user, id) => ({ user, ...requireApproval(database, user, id) }),
  'project:view': project('view'),
  'project:work': project('work'),
  'project:manage': project('manage'),
  'session:review': session('review'),
  'session:view': session('view'),
  'session:drive': session('drive'),
  'session:manage': session('manage'),
};
