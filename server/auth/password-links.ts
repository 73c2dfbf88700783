import { hashPassword } from 'better-auth/crypto';
import type { PasswordLink, User } from '@/lib/protocol/accounts';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import {
  findPasswordHash,
  findPasswordLink,
  forgetOidcIdentities,
  savePasswordLink,
} from '@/server/db/sign-ins';
import { findUser, isDisabled } from '@/server/db/users';
import { notFound, Refusal } from '@/server/platform/refusal';
import type { AccessChanges } from './access-changes';
import { resetPassword } from './passwords';
import { hashOf, newSecret } from './random-secrets';
import { requireUnreservedEmail } from './users';

const DAY_MS = 24 * 60 * 60_000;
const INVITATION = { action: 'user.invited', lastsMs: 7 * DAY_MS };
const RESET = { action: 'password.reset', lastsMs: DAY_MS };

/** Berth sends no mail: an admin passes these links on. */
export interface PasswordLinks {
  createPasswordLink(userId: string, admin: User): PasswordLink;
  holderOfLink(token: string): User;
  /** Uses the link up, and signs the user out everywhere. A reset also ends their API tokens. */
  choosePassword(token: string, password: string): Promise<User>;
}

export function openPasswordLinks(
  database: Database,
  publicUrl: string,
  changes: AccessChanges,
): PasswordLinks {
  function holderOfLink(token: string): User {
    const link = findPasswordLink(database, hashOf(token));
    const user = link && findUser(database, link.userId);
    if (!link || !user) {
      const message = 'This link has been used or replaced, or is incomplete. Ask an admin for a new one.';
      throw new Refusal(403, 'wrong_link', message);
    }
    if (Date.parse(link.expiresAt) <= Date.now()) {
      throw new Refusal(403, 'expired_link', 'This link has expired. Ask an admin for a new one.');
    }
    return user;
  }

  return {
    holderOfLink,

    createPasswordLink(userId, admin) {
      const user = findUser(database, userId);
      if (!user) throw notFound('user');
      requireUnreservedEmail(user.email);
      if (isDisabled(database, userId))
        throw new Refusal(409, 'disabled', `${user.name} is disabled. Enable them first.`);
      const { action, lastsMs } = findPasswordHash(database, userId) ? RESET : INVITATION;
      const token = newSecret();
      const expiresAt = new Date(Date.now() + lastsMs).toISOString();
      database.transaction(() => {
        // Someone whose identity at the provider was made anew can then sign in by their email again.
        forgetOidcIdentities(database, userId);
        savePasswordLink(database, { userId, hash: hashOf(token), expiresAt });
        recordAudit(database, { category: 'people', action, subject: user.email, person: admin });
      });
      // A fragment stays out of proxies' logs.
      return { url: `${publicUrl}/choose-password#${token}`, expiresAt };
    },

    async choosePassword(token, password) {
      holderOfLink(token);
      const hash = await hashPassword(password);
      const holder = database.transaction(() => {
        // Another request may have used the link while the password was hashed.
        const user = holderOfLink(token);
        resetPassword(database, user, hash);
        recordAudit(database, {
          category: 'people',
          action: 'password.chosen',
          subject: user.email,
          person: user,
        });
        return user;
      });
      changes.announce();
      return holder;
    },
  };
}
