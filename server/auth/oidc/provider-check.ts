// better-auth only logs that a provider is unusable. These checks say why, while an admin can still mend it.
import { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import { Refusal } from '@/server/platform/refusal';

const TIMEOUT_MS = 10_000;
const DISCOVERY_PATH = '/.well-known/openid-configuration';
const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];

const webAddress = z.url({ protocol: /^https?$/ });
const discovery = z.object({
  issuer: webAddress,
  authorization_endpoint: webAddress,
  token_endpoint: webAddress,
  jwks_uri: webAddress,
  userinfo_endpoint: webAddress.optional().catch(undefined),
  token_endpoint_auth_methods_supported: z.array(z.string()).default(['client_secret_basic']),
});
type Discovery = z.infer<typeof discovery>;

const aboutClient = z.object({
  error: z.enum(['invalid_client', 'unauthorized_client']),
  error_description: z.unknown().optional(),
});

/** Where the client's secret goes: in a header, or in the form. */
export const clientAuthentication = z.enum(['basic', 'post']);
type ClientAuthentication = z.infer<typeof clientAuthentication>;

export interface Client {
  clientId: string;
  clientSecret: string;
  redirectUri: string;
}

const badIssuer = (message: string): Refusal => new Refusal(400, 'bad_issuer', message);

/** Takes an issuer with or without its last slash, or the document's own address. */
export function discoveryUrl(issuer: string): string {
  return issuer.replace(DISCOVERY_PATH, '').replace(/\/$/, '') + DISCOVERY_PATH;
}

async function ask(url: string, request?: RequestInit): Promise<{ status: number; body: unknown }> {
  try {
    const response = await fetch(url, { ...request, signal: AbortSignal.timeout(TIMEOUT_MS) });
    return { status: response.status, body: await response.json().catch(() => undefined) };
  } catch (error) {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    throw badIssuer(`The provider could not be reached at ${url}: ${messageOf(cause) || 'no connection'}.`);
  }
}

export async function discover(issuer: string): Promise<Discovery> {
  const { protocol, hostname = '' } = URL.parse(issuer) ?? {};
  if (protocol !== 'https:' && !(protocol === 'http:' && LOOPBACK_NAMES.includes(hostname))) {
    throw badIssuer(
      `The issuer must be an https address, such as https://login.example.com, and "${issuer}" is not.`,
    );
  }
  const url = discoveryUrl(issuer);
  const { status, body } = await ask(url);
  const found = discovery.safeParse(body).data;
  if (!found) throw badIssuer(`${url} answered ${status} without an OpenID configuration. Check the issuer.`);
  if (discoveryUrl(found.issuer) !== url) {
    throw badIssuer(`The provider at ${issuer} calls itself ${found.issuer}. The two must be the same.`);
  }
  return found;
}

/** Redeems a made-up code. A provider that knows the client objects to the code; any other, to the client. */
async function accepts(endpoint: string, client: Client, way: ClientAuthentication): Promise<boolean> {
  const { clientId, clientSecret, redirectUri } = client;
  const basic = btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`);
  const { status, body } = await ask(endpoint, {
    method: 'POST',
    redirect: 'error',
    headers: way === 'basic' ? { authorization: `Basic ${basic}` } : {},
    body: new URLSearchParams({
      grant_type: 'authorization_code',
      code: 'berth-checks-its-client-secret',
      redirect_uri: redirectUri,
      ...(way === 'post' && { client_id: clientId, client_secret: clientSecret }),
    }),
  });
  if (status === 401) return false;
  const objection = aboutClient.safeParse(body).data;
  // Gitea calls a wrong secret, a wrong redirect URI and a wrong code `unauthorized_client`, and tells them apart in words.
  if (objection?.error_description === 'unexpected redirect URI')
    throw new Refusal(
      400,
      'bad_client',
      `The provider does not know the redirect URI ${redirectUri}. Add it there.`,
    );
  return objection === undefined || objection.error_description === 'client is not authorized';
}

/** Gives the way in which the provider takes this client's secret. */
export async function checkClient(provider: Discovery, client: Client): Promise<ClientAuthentication> {
  const ways = clientAuthentication.options.filter((way) =>
    provider.token_endpoint_auth_methods_supported.includes(`client_secret_${way}`),
  );
  if (ways.length === 0)
    throw badIssuer('The provider takes no client secret, and Berth has no other way to identify itself.');
  for (const way of ways) if (await accepts(provider.token_endpoint, client, way)) return way;
  throw new Refusal(400, 'bad_client', 'The provider does not accept this client ID with this secret.');
}
