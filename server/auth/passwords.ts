import { hashPassword, verifyPassword } from 'better-auth/crypto';
import type { PasswordChange, User } from '@/lib/protocol/accounts';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { deleteForgeLink, listForgeLinks } from '@/server/db/forge-links';
import {
  deletePasswordLink,
  deleteSignIns,
  findPasswordHash,
  hasEverSignedIn,
  savePasswordHash,
} from '@/server/db/sign-ins';
import { Refusal } from '@/server/platform/refusal';
import { revokeApiTokensOf } from './api-tokens';
import type { Caller } from './callers';
import type { SignInLimit } from './sign-in-limit';

/** Also ends the links and sign-ins that came before, since they may be why the password changes. */
function replacePassword(database: Database, userId: string, hash: string, keptSignInId?: string): void {
  savePasswordHash(database, userId, hash);
  deleteSignIns(database, userId, keptSignInId);
  deletePasswordLink(database, userId);
}

/**
 * Sets a password without asking for the old one. Whoever got in before may have made tokens, or linked a forge account
 * from which to start sessions, so those end too.
 * Someone who accepts an invitation has only the tokens that an admin made for them, and keeps those.
 */
export function resetPassword(database: Database, user: User, hash: string): void {
  if (hasEverSignedIn(database, user.id)) {
    revokeApiTokensOf(database, user);
    for (const link of listForgeLinks(database, user.id)) deleteForgeLink(database, link, user);
  }
  replacePassword(database, user.id, hash);
}

export async function changePassword(
  database: Database,
  limited: SignInLimit,
  caller: Caller,
  { current, password }: PasswordChange,
): Promise<void> {
  const { id, email } = caller.user();
  const old = findPasswordHash(database, id);
  if (!old) {
    throw new Refusal(
      409,
      'no_password',
      'Your account has no password. An admin can make you a link to choose one.',
    );
  }
  const hash = await limited(email, { proof: 'sign-in' }, async () =>
    (await verifyPassword({ hash: old, password: current })) ? hashPassword(password) : undefined,
  );
  if (!hash) throw new Refusal(403, 'wrong_password', 'The current password is wrong.');
  database.transaction(() => {
    // Asked again, since a reset may have ended this sign-in while the password was hashed.
    const person = caller.user();
    replacePassword(database, id, hash, caller.signInId);
    recordAudit(database, { category: 'people', action: 'password.changed', subject: email, person });
  });
}
