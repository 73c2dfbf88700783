// better-auth runs the protocol: state, PKCE, nonce and the ID token's signature. Berth says who may come in.
import type { BetterAuthOptions } from 'better-auth';
import { betterAuth } from 'better-auth/minimal';
import { genericOAuth, type GenericOAuthConfig } from 'better-auth/plugins/generic-oauth';
import { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import { type OidcFailure, oidcFailure } from '@/lib/protocol/oidc';
import { auditFailedSignIn, auditSignIn } from '@/server/auth/browser-sign-in';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { findUser, OIDC_METHOD } from '@/server/db/users';
import { logger } from '@/server/platform/logger';
import { Refusal } from '@/server/platform/refusal';
import { type Identity, objectionTo } from './admission';
import type { OidcClient, OidcConfiguration } from './configuration';
import { discover, discoveryUrl } from './provider-check';

/** Where the browser goes next, and the `Set-Cookie` values that it takes along. */
export interface Redirect {
  url: string;
  cookies: string[];
}

/** What better-auth's hooks have seen of one sign-in. */
interface Attempt {
  arrival?: Identity;
  signedInId?: string;
}

/** By the codes of better-auth and of the protocol. */
const FAILURES = new Map<string, OidcFailure>([
  ['access_denied', 'denied'],
  ['email_not_found', 'no_email'],
  ['invalid_code', 'client_refused'],
  ['state_invalid', 'expired'],
  ['state_mismatch', 'expired'],
  ['state_not_found', 'expired'],
]);

export class OidcSignIn {
  constructor(
    private readonly database: Database,
    private readonly configuration: OidcConfiguration,
    private readonly cookieOptions: BetterAuthOptions,
    private readonly publicUrl: string,
  ) {}

  /** `origin` is that of the page which asks. */
  async start(next: string, origin: string | null): Promise<Redirect> {
    const { publicUrl } = this;
    const client = this.configuration.client();
    if (!client) throw new Refusal(409, 'no_oidc', 'Single sign-on is not set up.');
    const home = new URL(publicUrl);
    // The cookie that is set now would not be sent to another spelling of this host.
    if (origin !== null && origin !== home.origin) {
      throw new Refusal(409, 'other_origin', `Single sign-on works at ${publicUrl}. Open Berth there.`);
    }
    await discover(client.issuer).catch((error: unknown) => {
      throw new Refusal(502, 'provider_unavailable', messageOf(error));
    });
    const wanted = URL.parse(next, home.href);
    const end = wanted?.href.startsWith(`${home.origin}/`) ? wanted : home;
    const { headers, response } = await betterAuth(this.#options(client, {})).api.signInSocial({
      body: {
        provider: OIDC_METHOD,
        callbackURL: end.href,
        errorCallbackURL: this.#signInPage({ next: end.pathname + end.search }),
      },
      returnHeaders: true,
    });
    if (!response.url) throw new Error('better-auth gave no address for the provider.');
    return { url: response.url, cookies: headers.getSetCookie() };
  }

  /** Takes the request with which the provider sends the browser back. */
  async finish(request: Request): Promise<Redirect> {
    const client = this.configuration.client();
    if (!client) return { url: this.#signInPage({ error: 'expired' }), cookies: [] };
    const attempt: Attempt = {};
    const callback = `${this.publicUrl}/api/auth/callback/${OIDC_METHOD}${new URL(request.url).search}`;
    const { headers } = await betterAuth(this.#options(client, attempt)).handler(
      new Request(callback, { headers: { cookie: request.headers.get('cookie') ?? '' } }),
    );
    const end = new URL(headers.get('location') ?? '/', this.publicUrl);
    const person = attempt.signedInId ? findUser(this.database, attempt.signedInId) : undefined;
    if (!person) return { url: this.#failed(end, attempt), cookies: headers.getSetCookie() };

    if (attempt.arrival?.action === 'create-user') {
      const details = { role: person.role, through: 'an allowed domain' };
      recordAudit(this.database, {
        category: 'people',
        action: 'user.added',
        subject: person.email,
        person,
        details,
      });
    }
    auditSignIn(this.database, 'oidc', person);
    return { url: end.href, cookies: headers.getSetCookie() };
  }

  #failed({ searchParams }: URL, { arrival }: Attempt): string {
    const code = searchParams.get('error') ?? '';
    const failure = oidcFailure.safeParse(code).data ?? FAILURES.get(code) ?? 'failed';
    if (failure === 'failed') {
      logger.warn({ code, description: searchParams.get('error_description') }, 'An OIDC sign-in failed');
    }
    // Anyone can fetch the callback's address, which is no attempt to sign in.
    if (failure !== 'expired')
      auditFailedSignIn(this.database, 'oidc', arrival?.email ?? 'Someone unknown', failure);
    return this.#signInPage({ next: searchParams.get('next') ?? '/', error: failure });
  }

  #signInPage(query: { next?: string; error?: OidcFailure }): string {
    return `${this.publicUrl}/sign-in?${new URLSearchParams(query).toString()}`;
  }

  /** Made for each request, so that a changed setting, endpoint or key holds from the next sign-in on. */
  #options(client: OidcClient, attempt: Attempt): BetterAuthOptions {
    const provider = genericOAuth({
      config: [
        {
          providerId: OIDC_METHOD,
          discoveryUrl: discoveryUrl(client.issuer),
          clientId: client.clientId,
          clientSecret: client.clientSecret,
          authentication: client.authentication,
          redirectURI: client.redirectUri,
          scopes: ['openid', 'email', 'profile'],
          requireIdTokenVerification: true,
          getUserInfo: claimsReader(client.issuer),
          mapProfileToUser: ({ name, email }) => ({ name: (name?.trim() || email || '').slice(0, 100) }),
        },
      ],
    });
    return {
      ...this.cookieOptions,
      plugins: [provider],
      rateLimit: { enabled: false },
      account: {
        // A stranger who starts a sign-in then writes nothing to the database.
        storeStateStrategy: 'cookie',
        updateAccountOnSignIn: false,
        // `objectionTo` decides instead.
        accountLinking: { trustedProviders: [OIDC_METHOD], requireLocalEmailVerified: false },
      },
      user: {
        validateUserInfo: ({ user: { id, email = '' }, source: { action, oauth } }) => {
          const { email_verified: verified, hd: organisation } = oauth?.profile ?? {};
          attempt.arrival = { action, userId: id, email, verified, organisation };
          const error = objectionTo(this.database, client, attempt.arrival);
          return error && { error };
        },
      },
      databaseHooks: {
        // Berth never calls the provider on a person's behalf, so it keeps none of their tokens.
        account: {
          create: {
            before: async () => ({ data: { accessToken: null, refreshToken: null, idToken: null } }),
          },
        },
        session: {
          create: {
            async after({ userId }) {
              attempt.signedInId = userId;
            },
          },
        },
      },
    };
  }
}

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
function claimsReader(issuer: string): GenericOAuthConfig['getUserInfo'] {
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
