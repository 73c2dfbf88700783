import type { Account, User, UserChanges } from '@/lib/protocol/accounts';
import type { ProjectRole } from '@/lib/protocol/projects';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { deleteMember, findMemberRole, listMembers, saveMember } from '@/server/db/project-members';
import { deleteDriverFromProject } from '@/server/db/session-drivers';
import { deletePasswordLink, deleteSignIns } from '@/server/db/sign-ins';
import {
  anAdminCanSignIn,
  findUser,
  findUserByEmail,
  listAccounts,
  saveUser,
  updateUser,
} from '@/server/db/users';
import { newId } from '@/server/platform/ids';
import { notFound, Refusal } from '@/server/platform/refusal';
import { BUILT_IN_ADMIN } from './api-tokens';
import { endLapsedOffers } from './session-people';

export function requireUnreservedEmail(email: string): void {
  if (email === BUILT_IN_ADMIN.email) {
    throw new Refusal(409, 'email_taken', `${email} is reserved for BERTH_ADMIN_TOKEN.`);
  }
}

function requireFreeEmail(database: Database, email: string): void {
  requireUnreservedEmail(email);
  if (findUserByEmail(database, email)) {
    throw new Refusal(409, 'email_taken', `There is already a user with the email ${email}.`);
  }
}

export function addUser(database: Database, details: Omit<User, 'id'>, admin: User): User {
  requireFreeEmail(database, details.email);
  const user = { id: newId(), ...details };
  database.transaction(() => {
    saveUser(database, user);
    recordAudit(database, {
      category: 'people',
      action: 'user.added',
      subject: user.email,
      person: admin,
      details: { role: user.role },
    });
  });
  return user;
}

/** Everyone, or the one with this id. */
export function accountsOf(database: Database, id?: string): Account[] {
  return listAccounts(database, id).map((account) => ({
    ...account,
    builtIn: account.id === BUILT_IN_ADMIN.id,
  }));
}

function requireUser(database: Database, id: string): Account {
  const [account] = accountsOf(database, id);
  if (!account) throw notFound('user');
  return account;
}

export function changeUser(database: Database, id: string, changes: UserChanges, person: User): Account {
  const before = requireUser(database, id);
  if (before.builtIn) {
    throw new Refusal(
      409,
      'built_in',
      `${before.name} cannot be changed. To end its access, unset BERTH_ADMIN_TOKEN.`,
    );
  }
  const audit = (action: string, details?: Record<string, string>): void =>
    recordAudit(database, { category: 'people', action, subject: before.email, person, details });

  return database.transaction(() => {
    const hadAdmin = anAdminCanSignIn(database);
    if (changes.email !== undefined && changes.email !== before.email) {
      requireFreeEmail(database, changes.email);
      // A link may have gone to the wrong address.
      deletePasswordLink(database, id);
      audit('email.changed', { from: before.email, to: changes.email });
    }
    updateUser(database, id, changes);
    if (hadAdmin && !anAdminCanSignIn(database)) {
      const message = `${before.name} is the last admin who can sign in with a password. Make another one first.`;
      throw new Refusal(409, 'last_admin', message);
    }
    if (changes.disabled) {
      deleteSignIns(database, id);
      deletePasswordLink(database, id);
    }
    const after = requireUser(database, id);
    if (after.name !== before.name) audit('user.renamed', { from: before.name, to: after.name });
    if (after.role !== before.role) audit('role.changed', { from: before.role, to: after.role });
    if (after.disabled !== before.disabled) audit(after.disabled ? 'user.disabled' : 'user.enabled');
    endLapsedOffers(database, after, person);
    return after;
  });
}

/** Without a role, the user leaves the project. */
export function changeMember(
  database: Database,
  { projectId, userId, role }: { projectId: string; userId: string; role?: ProjectRole },
  person: User,
): void {
  const user = findUser(database, userId);
  const before = findMemberRole(database, projectId, userId);
  if (!role && !before) throw notFound('member');
  if (!user) throw notFound('user');
  if (role === before) return;

  database.transaction(() => {
    if (role) {
      saveMember(database, { projectId, userId, role });
    } else {
      deleteMember(database, projectId, userId);
      deleteDriverFromProject(database, projectId, userId);
    }
    // An admin can still manage a project that has no maintainer.
    if (person.role !== 'admin' && !hasMaintainer(database, projectId)) {
      const message = `${user.name} is the project's last maintainer. Make someone else a maintainer first.`;
      throw new Refusal(409, 'last_maintainer', message);
    }
    const action = !before ? 'member.added' : role ? 'member.changed' : 'member.removed';
    const details = { from: before, to: role };
    recordAudit(database, { category: 'people', action, subject: user.email, person, projectId, details });
    endLapsedOffers(database, user, person);
  });
}

function hasMaintainer(database: Database, projectId: string): boolean {
  return listMembers(database, projectId).some(({ role, disabled }) => role === 'maintainer' && !disabled);
}
