import type { PasswordChange, User } from '@/lib/protocol/accounts';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { deleteSignIns } from '@/server/db/sign-ins';
import { findUser, isDisabled } from '@/server/db/users';
import { Refusal } from '@/server/platform/refusal';
import type { Settings } from '@/server/platform/settings';
import type { Vault } from '@/server/platform/vault';
import { AccessChanges } from './access-changes';
import {
  auditFailedSignIn,
  auditSignIn,
  cookieOptions,
  cookiePrefix,
  openBrowserSignIn,
} from './browser-sign-in';
import { type Caller, callerReader } from './callers';
import { OidcConfiguration } from './oidc/configuration';
import { connectProviderThrough } from './oidc/connections';
import { OidcSignIn } from './oidc/sign-in';
import { openPasswordLinks, type PasswordLinks } from './password-links';
import { changePassword } from './passwords';
import { openSetup, type Setup } from './setup';
import { type Client, KnownBrowsers, signInLimit } from './sign-in-limit';

export interface Auth extends Setup, PasswordLinks {
  changes: AccessChanges;
  oidc: { configuration: OidcConfiguration; signIn: OidcSignIn };
  callerOf(headers: Headers): Promise<Caller>;
  /** The user whose bearer token, or else cookie, the headers carry. Anyone else is refused with 401. */
  identify(headers: Headers): Promise<User>;
  /** What the limits on failed sign-ins take the sender of these headers for. */
  clientOf(email: string, headers: Headers, address: string): Client;
  /** `cookies` are `Set-Cookie` values. */
  signIn(email: string, password: string, client: Client): Promise<{ user: User; cookies: string[] }>;
  signOut(headers: Headers): Promise<string[]>;
  changePassword(headers: Headers, change: PasswordChange): Promise<void>;
}

interface Dependencies {
  database: Database;
  vault: Vault;
  settings: Pick<Settings, 'publicUrl' | 'adminToken' | 'network'>;
}

export function openAuth({ database, vault, settings }: Dependencies): Auth {
  const { publicUrl, adminToken, network } = settings;
  connectProviderThrough(network);
  const cookies = cookieOptions(database, vault, publicUrl);
  const browser = openBrowserSignIn(cookies);
  const callerOf = callerReader(database, browser, adminToken);
  const limited = signInLimit();
  const knownBrowsers = new KnownBrowsers(vault.derive('known browsers'), cookiePrefix(database, publicUrl));
  const changes = new AccessChanges();
  const configuration = new OidcConfiguration(database, vault, publicUrl);

  function refuseSignIn(email: string, code: string, message: string): never {
    auditFailedSignIn(database, 'password', email, code);
    throw new Refusal(401, code, message);
  }

  return {
    ...openSetup(database, publicUrl),
    ...openPasswordLinks(database, publicUrl, changes),
    changes,
    oidc: { configuration, signIn: new OidcSignIn(database, configuration, cookies, publicUrl) },
    callerOf,
    identify: async (headers) => (await callerOf(headers)).user(),
    clientOf: (email, headers, address) =>
      knownBrowsers.has(headers, email) ? { proof: 'known browser' } : { address },

    async signIn(email, password, client) {
      const signedIn = await limited(email, client, () => browser.signIn(email, password));
      const user = signedIn && findUser(database, signedIn.userId);
      if (!signedIn || !user)
        return refuseSignIn(email, 'wrong_password', 'The email or the password is wrong.');
      // Only someone who knows the password learns this.
      if (isDisabled(database, user.id)) {
        deleteSignIns(database, user.id);
        refuseSignIn(email, 'disabled', 'This account is disabled. An admin can enable it again.');
      }
      auditSignIn(database, 'password', user);
      return { user, cookies: [...signedIn.cookies, knownBrowsers.mark(email)] };
    },

    async signOut(headers) {
      const caller = await callerOf(headers);
      if (caller.signInId === undefined) return [];
      const person = caller.user();
      const cleared = await browser.signOut(headers);
      changes.announce();
      recordAudit(database, { category: 'sign-in', action: 'sign-in.ended', subject: person.email, person });
      return cleared;
    },

    async changePassword(headers, change) {
      await changePassword(database, limited, await callerOf(headers), change);
      changes.announce();
    },
  };
}
