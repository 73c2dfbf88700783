import type { GenericOAuthConfig } from 'better-auth/plugins/generic-oauth';
import { z } from 'zod';
import { logger } from '@/server/platform/logger';
import { discover } from './provider-check';

const TIMEOUT_MS = 10_000;

const text = z.string().optional().catch(undefined);
const claims = z.object({
  sub: z.union([z.string(), z.number().transform(String)]),
  name: text,
  email: text,
  email_verified: z.unknown().optional(),
  hd: text,
});
type Claims = z.infer<typeof claims>;

/** Gives nothing on a failure: a person whose identity is known needs no more than the ID token. */
async function askUserInfo(issuer: string, accessToken = ''): Promise<Claims | undefined> {
  try {
    const { userinfo_endpoint: url } = await discover(issuer);
    if (!url) return undefined;
    const headers = { authorization: `Bearer ${accessToken}` };
    const response = await fetch(url, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (!response.ok) throw new Error(`${url} answered ${response.status}.`);
    return claims.parse(await response.json());
  } catch (error) {
    logger.warn({ err: error }, "The identity provider's userinfo could not be read");
    return undefined;
  }
}

/** better-auth's own stops at an ID token with an email, and Okta says only at userinfo whether that is verified. */
export function claimsReader(issuer: string): GenericOAuthConfig['getUserInfo'] {
  return async ({ idToken, accessToken }) => {
    // better-auth has verified it.
    const payload = idToken?.split('.')[1];
    const own = payload ? claims.parse(JSON.parse(Buffer.from(payload, 'base64url').toString())) : undefined;
    const isWhole = own?.email !== undefined && own.email_verified !== undefined;
    const more = isWhole ? undefined : await askUserInfo(issuer, accessToken);
    // An email and its `email_verified` come from one source.
    const found =
      more?.email && more.sub === (own ?? more).sub ? { ...own, email_verified: undefined, ...more } : own;
    return found ? { ...found, id: found.sub, emailVerified: found.email_verified === true } : null;
  };
}
