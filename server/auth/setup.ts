import { hashPassword } from 'better-auth/crypto';
import type { z } from 'zod';
import type { firstAdmin, User } from '@/lib/protocol/accounts';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { anAdminCanSignIn, findUserByEmail, saveUser, updateUser } from '@/server/db/users';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import { resetPassword } from './passwords';
import { newSecret, sameSecret } from './random-secrets';
import { requireUnreservedEmail } from './users';

export interface Setup {
  /** The link that creates the first admin, until it has been used. Each start makes a new one. */
  setupLink(): string | undefined;
  createFirstAdmin(admin: z.infer<typeof firstAdmin>): Promise<void>;
}

export function openSetup(database: Database, publicUrl: string): Setup {
  const secret = newSecret();

  function requireUnused(): void {
    if (anAdminCanSignIn(database)) {
      throw new Refusal(409, 'already_set_up', 'Berth already has its first admin. Sign in instead.');
    }
  }

  return {
    // A fragment stays out of proxies' logs.
    setupLink: () => (anAdminCanSignIn(database) ? undefined : `${publicUrl}/setup#${secret}`),

    async createFirstAdmin({ token, name, email, password }) {
      requireUnused();
      if (!sameSecret(token, secret)) {
        const message = 'This setup link is not valid. Open the one that Berth printed when it last started.';
        throw new Refusal(403, 'wrong_setup_link', message);
      }
      requireUnreservedEmail(email);
      const hash = await hashPassword(password);
      database.transaction(() => {
        // Another request may have used the link while the password was hashed.
        requireUnused();
        // A script may have added this person already, without a password.
        const id = findUserByEmail(database, email)?.id ?? newId();
        const admin: User = { id, name, email, role: 'admin' };
        saveUser(database, admin);
        updateUser(database, id, { disabled: false });
        resetPassword(database, admin, hash);
        recordAudit(database, {
          category: 'people',
          action: 'user.added',
          subject: email,
          person: { id, name },
          details: { role: 'admin', through: 'the setup link' },
        });
      });
    },
  };
}
