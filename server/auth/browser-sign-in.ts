// better-auth checks passwords and keeps the cookie. Its own routes are not mounted, so there is no sign-up.
import type { BetterAuthOptions } from 'better-auth';
import { drizzleAdapter } from 'better-auth/adapters/drizzle';
import { isAPIError } from 'better-auth/api';
import { betterAuth } from 'better-auth/minimal';
import type { User } from '@/lib/protocol/accounts';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { installationId } from '@/server/db/installation';
import { signInMethods, signIns, users, verifications } from '@/server/db/schema/accounts';
import { logger } from '@/server/platform/logger';
import type { Vault } from '@/server/platform/vault';

const SIGN_IN_SECONDS = 30 * 24 * 60 * 60;

export interface BrowserSignIn {
  /** The id of the sign-in that the cookie stands for. */
  signInOf(headers: Headers): Promise<string | undefined>;
  /** Undefined when the email or the password is wrong. */
  signIn(email: string, password: string): Promise<{ userId: string; cookies: string[] } | undefined>;
  /** Gives the cookies that clear the browser's. */
  signOut(headers: Headers): Promise<string[]>;
}

/** Cookies ignore ports, so two installations on one host would otherwise sign each other out. */
export function cookiePrefix(database: Database, publicUrl: string): string {
  return `${publicUrl.startsWith('https:') ? '__Host-' : ''}berth-${installationId(database).slice(0, 8)}`;
}

/** What passwords and OIDC have in common, so that both give the same cookie. */
export function cookieOptions(database: Database, vault: Vault, publicUrl: string): BetterAuthOptions {
  const secure = publicUrl.startsWith('https:');
  return {
    baseURL: publicUrl,
    secret: vault.derive('sign-in cookies'),
    database: drizzleAdapter(database, {
      provider: 'sqlite',
      schema: { user: users, session: signIns, account: signInMethods, verification: verifications },
    }),
    session: { expiresIn: SIGN_IN_SECONDS, disableSessionRefresh: true },
    advanced: {
      cookiePrefix: cookiePrefix(database, publicUrl),
      // It would put `__Secure-` first. Only `__Host-` keeps a preview on a sibling domain from setting the cookie.
      useSecureCookies: false,
      defaultCookieAttributes: { secure },
    },
    telemetry: { enabled: false },
    logger: { level: 'error', log: (_level, message) => logger.error(message) },
  };
}

export function openBrowserSignIn(options: BetterAuthOptions): BrowserSignIn {
  const { api } = betterAuth({ ...options, emailAndPassword: { enabled: true, disableSignUp: true } });

  return {
    async signInOf(headers) {
      return (await api.getSession({ headers }))?.session.id;
    },
    async signIn(email, password) {
      try {
        const { headers, response } = await api.signInEmail({
          body: { email, password },
          returnHeaders: true,
        });
        return { userId: response.user.id, cookies: headers.getSetCookie() };
      } catch (error) {
        if (isAPIError(error) && error.statusCode === 401) return undefined;
        throw error;
      }
    },
    async signOut(headers) {
      return (await api.signOut({ headers, returnHeaders: true })).headers.getSetCookie();
    },
  };
}

type Method = 'password' | 'oidc';

export function auditSignIn(database: Database, method: Method, person: User): void {
  recordAudit(database, {
    category: 'sign-in',
    action: 'sign-in.succeeded',
    subject: person.email,
    person,
    details: { method },
  });
}

/** Names no person, since whoever tried may not be the email's owner. */
export function auditFailedSignIn(database: Database, method: Method, email: string, reason: string): void {
  recordAudit(database, {
    category: 'sign-in',
    action: 'sign-in.failed',
    subject: email,
    details: { method, reason },
  });
}
