import type { PasswordLink, User } from '@/lib/protocol/accounts';
import { BUILT_IN_ADMIN } from '@/server/auth/api-tokens';
import type { PasswordLinks } from '@/server/auth/password-links';
import type { Database } from '@/server/db/database';
import { findUserByEmail, listAccounts } from '@/server/db/users';
import { type BackupSources, backUp } from './backup/back-up';
import type { BackupSource } from './backup/backup-file';

/** What the command line asks of an installation: through its server if that runs, and otherwise directly. */
export interface Upkeep {
  backUp: BackupSource;
  passwordLink(email: string): Promise<PasswordLink>;
}

/** Who the audit log names. */
const OPERATOR: User = { id: 'command-line', name: 'The command line', email: '', role: 'admin' };

type LinkMaker = Pick<PasswordLinks, 'createPasswordLink'>;

export function upkeepOf(services: BackupSources & { auth: LinkMaker }): Upkeep {
  let backingUp = false;
  return {
    async backUp(output, signal) {
      if (backingUp) throw new Error('Another backup is under way. Try again when it has ended.');
      backingUp = true;
      await backUp(services, output, signal).finally(() => (backingUp = false));
    },
    passwordLink: async (email) => passwordLinkFor(services.database, services.auth, email),
  };
}

export function passwordLinkFor(database: Database, links: LinkMaker, email: string): PasswordLink {
  const user = findUserByEmail(database, email.trim().toLowerCase());
  if (user) return links.createPasswordLink(user.id, OPERATOR);
  const admins = listAccounts(database).filter(
    ({ id, role }) => role === 'admin' && id !== BUILT_IN_ADMIN.id,
  );
  const hint =
    admins.length > 0
      ? `The admins are ${admins.map((admin) => admin.email).join(', ')}.`
      : 'There is no admin yet: berth serve prints a link that creates one.';
  throw new Error(`Nobody has the email ${email}. ${hint}`);
}
