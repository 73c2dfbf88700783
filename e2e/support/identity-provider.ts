import { generateKeyPairSync } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import Provider, { type AccountClaims } from 'oidc-provider';
import { z } from 'zod';
import { listen } from './listen';

/** The secret has characters that a Basic header must escape. */
export const OIDC_CLIENT = { clientId: 'berth', clientSecret: 'a secret: with +, % and /' };

export interface IdentityProvider {
  issuer: string;
  /** Each person's claims, by the name that they sign in with. */
  people: Map<string, { email?: string; email_verified?: boolean; name?: string; hd?: string }>;
  /** Whose habits it has from now on. */
  imitates?: 'okta' | 'gitea';
  close(): void;
}

// The library's own page would load a font from the internet.
const SIGN_IN_PAGE =
  '<!doctype html><title>Provider</title><form><label>Login <input name="login"></label><button>Continue</button></form>';

/** What Gitea 1.25 answers at its token endpoint, with status 400, by this library's code for the same fault. */
const GITEAS_WORDS = new Map([
  ['invalid_client', 'invalid client secret'],
  ['invalid_grant', 'client is not authorized'],
]);

/** A real OpenID provider that knows one client, the Berth at this address. An empty login cancels. */
export async function startIdentityProvider(
  berthUrl: string,
  tls?: { host: string; key: string; cert: string },
): Promise<IdentityProvider> {
  const server = tls ? createHttpsServer({ key: tls.key, cert: tls.cert }) : createServer();
  const issuer = `${tls ? `https://${tls.host}` : 'http://127.0.0.1'}:${await listen(server)}`;
  const people: IdentityProvider['people'] = new Map();
  const self: IdentityProvider = { issuer, people, close: () => server.close().closeAllConnections() };

  /** By the standard, an ID token has only `sub` when there is an access token to ask userinfo with. */
  function claimsOf(sub: string, use: string): AccountClaims {
    const { email_verified, ...profile } = people.get(sub) ?? {};
    if (use === 'userinfo' || self.imitates === 'gitea') return { ...profile, email_verified, sub };
    return self.imitates === 'okta' ? { ...profile, sub } : { sub };
  }

  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: OIDC_CLIENT.clientId,
        client_secret: OIDC_CLIENT.clientSecret,
        redirect_uris: [`${berthUrl}/api/v1/oidc/callback`],
      },
    ],
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['the key of this test'] },
    claims: { email: ['email', 'email_verified'], profile: ['name', 'hd'] },
    conformIdTokenClaims: false,
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_context, sub) => ({ accountId: sub, claims: (use) => claimsOf(sub, use) }),
  });
  provider.use(async (context, next) => {
    await next();
    if (self.imitates !== 'gitea' || context.path !== '/token') return;
    const words = GITEAS_WORDS.get(z.object({ error: z.string() }).safeParse(context.body).data?.error ?? '');
    if (!words) return;
    context.status = 400;
    context.body = { error: 'unauthorized_client', error_description: words };
  });

  async function interact(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const accountId = new URL(request.url ?? '', issuer).searchParams.get('login');
    if (accountId === null) return void response.setHeader('content-type', 'text/html').end(SIGN_IN_PAGE);
    if (accountId === '') return provider.interactionFinished(request, response, { error: 'access_denied' });
    const grant = new provider.Grant({ accountId, clientId: OIDC_CLIENT.clientId });
    grant.addOIDCScope('openid email profile');
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }

  const serve = provider.callback();
  server.on('request', (request, response) => {
    void (request.url?.startsWith('/interaction/') ? interact : serve)(request, response);
  });
  return self;
}
