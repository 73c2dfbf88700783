// The admins' OAuth applications, and the code flow with PKCE. better-auth writes the requests, and Berth sends them,
// so that they pass the address guard.
import { randomBytes } from 'node:crypto';
import {
  authorizationCodeRequest,
  createAuthorizationURL,
  refreshAccessTokenRequest,
} from 'better-auth/oauth2';
import { eq } from 'drizzle-orm';
import { z } from 'zod';
import type { Author } from '@/lib/protocol/accounts';
import { messageOf } from '@/lib/protocol/errors';
import type { ForgeKind } from '@/lib/protocol/forge';
import { FORGE_SCOPES, type NewForgeApplication } from '@/lib/protocol/forge-accounts';
import { headOf } from '@/lib/text/cut';
import { recordAudit } from '@/server/db/audit';
import type { Core } from '@/server/feature';
import { readUpTo } from '@/server/platform/fetch-over';
import { newId } from '@/server/platform/ids';
import { notFound, Refusal } from '@/server/platform/refusal';
import { fetchOutside } from '@/server/sandbox/network/request';
import { type Site, siteOf } from './sites';
import { forgeApplications } from './tables';

type Application = typeof forgeApplications.$inferSelect;

export interface Tokens {
  token: string;
  refreshToken?: string;
  expiresAt?: number;
}

interface Attempt {
  applicationId: string;
  state: string;
  codeVerifier: string;
  endsAt: number;
}

const ATTEMPT_MS = 30 * 60_000;
const ANSWER_MS = 30_000;
const MAX_ANSWER_BYTES = 64 * 1024;

const PATHS: Record<ForgeKind, { authorize: string; token: string }> = {
  github: { authorize: '/login/oauth/authorize', token: '/login/oauth/access_token' },
  gitlab: { authorize: '/oauth/authorize', token: '/oauth/token' },
  gitea: { authorize: '/login/oauth/authorize', token: '/login/oauth/access_token' },
};

const granted = z.object({
  access_token: z.string().regex(/^[!-~]+$/),
  refresh_token: z.string().nullish(),
  expires_in: z.coerce.number().nullish(),
});
/** GitHub sends it with the status 200. */
const declined = z.object({ error: z.string(), error_description: z.string().nullish() });

const randomText = (): string => randomBytes(32).toString('base64url');

export class OAuth {
  /** The page that the forge sends the browser back to. It hands the code to `finish`. */
  readonly redirectUri: string;
  /** Each person's latest. */
  readonly #attempts = new Map<string, Attempt>();

  constructor(private readonly core: Pick<Core, 'database' | 'vault' | 'outbound' | 'settings'>) {
    this.redirectUri = `${core.settings.publicUrl}/settings`;
  }

  applications(): Application[] {
    return this.core.database.select().from(forgeApplications).orderBy(forgeApplications.url).all();
  }

  /** Takes the place of that forge's earlier one. */
  register({ clientId, clientSecret, ...typed }: NewForgeApplication, admin: Author): Application {
    const { database, vault } = this.core;
    const { kind, url } = siteOf(typed);
    const application = { id: newId(), kind, url, clientId, sealedSecret: vault.seal(clientSecret) };
    database.transaction(() => {
      database.delete(forgeApplications).where(eq(forgeApplications.url, url)).run();
      database.insert(forgeApplications).values(application).run();
      this.#audit('forge-application.saved', application, admin);
    });
    return application;
  }

  remove(id: string, admin: Author): void {
    const { database } = this.core;
    const application = this.#application(id);
    database.transaction(() => {
      database.delete(forgeApplications).where(eq(forgeApplications.id, id)).run();
      this.#audit('forge-application.removed', application, admin);
    });
  }

  /** Gives the address at which the person approves. */
  async start(userId: string, applicationId: string): Promise<string> {
    const { kind, url, clientId } = this.#application(applicationId);
    const secrets = { state: randomText(), codeVerifier: randomText() };
    this.#attempts.set(userId, { applicationId, ...secrets, endsAt: Date.now() + ATTEMPT_MS });
    const address = await createAuthorizationURL({
      id: kind,
      options: { clientId },
      authorizationEndpoint: url + PATHS[kind].authorize,
      redirectURI: this.redirectUri,
      scopes: FORGE_SCOPES[kind],
      ...secrets,
    });
    return address.href;
  }

  /** Works once, and only for the person who started. */
  async finish(
    userId: string,
    { state, code }: { state: string; code: string },
  ): Promise<{ site: Site; tokens: Tokens }> {
    const attempt = this.#attempts.get(userId);
    if (attempt?.state !== state || attempt.endsAt < Date.now()) {
      const message =
        'Nothing was linked: this answer is not to your latest attempt, or came too late. Try again.';
      throw new Refusal(409, 'unknown_attempt', message);
    }
    this.#attempts.delete(userId);
    const application = this.#application(attempt.applicationId);
    const request = await authorizationCodeRequest({
      code,
      codeVerifier: attempt.codeVerifier,
      redirectURI: this.redirectUri,
      options: this.#clientOf(application),
    });
    return { site: siteOf(application), tokens: await this.#redeem(application, request) };
  }

  /** A refusal with the code `oauth_refused` is the forge's no. Any other may pass. */
  async refresh({ url }: Site, refreshToken: string): Promise<Tokens> {
    const application = this.applications().find((each) => each.url === url);
    if (!application) throw new Refusal(409, 'oauth_refused', 'An admin has removed its OAuth application.');
    const request = await refreshAccessTokenRequest({
      refreshToken,
      options: this.#clientOf(application),
      // GitLab asks for it here too.
      extraParams: { redirect_uri: this.redirectUri },
    });
    return this.#redeem(application, request);
  }

  /** It follows no redirect, which would take the secrets in the form along. */
  async #redeem(
    { kind, url }: Application,
    { body, headers }: { body: URLSearchParams; headers: Record<string, string> },
  ): Promise<Tokens> {
    const endpoint = new URL(url + PATHS[kind].token);
    const askedAt = Date.now();
    const outgoing = {
      method: 'POST',
      headers,
      body: body.toString(),
      signal: AbortSignal.timeout(ANSWER_MS),
    };
    const { status, bytes } = await fetchOutside(this.core.outbound, endpoint, outgoing)
      .then(async (reply) => ({ status: reply.status, ...(await readUpTo(reply.body, MAX_ANSWER_BYTES)) }))
      .catch((error: unknown) => {
        if (error instanceof Refusal) throw error;
        throw new Refusal(502, 'unreachable', `${endpoint.host} could not be reached (${messageOf(error)}).`);
      });
    const answer: unknown = await new Response(bytes).json().catch(() => undefined);
    const tokens = granted.safeParse(answer).data;
    if (tokens) {
      const expiresAt = tokens.expires_in ? askedAt + tokens.expires_in * 1000 : undefined;
      return { token: tokens.access_token, refreshToken: tokens.refresh_token || undefined, expiresAt };
    }
    const no = status < 429 ? declined.safeParse(answer).data : undefined;
    if (!no) throw new Refusal(502, 'forge_refused', `${endpoint.href} answered ${status}, with no token.`);
    const sent = ['client_secret', 'refresh_token'].flatMap((name) => body.getAll(name));
    const said = sent.reduce(
      (text, secret) => text.replaceAll(secret, '[secret]'),
      no.error_description || no.error,
    );
    throw new Refusal(409, 'oauth_refused', `${endpoint.host} gave no token: ${headOf(said, 300)}`);
  }

  #application(id: string): Application {
    const application = this.applications().find((each) => each.id === id);
    if (!application) throw notFound('OAuth application');
    return application;
  }

  #clientOf({ clientId, sealedSecret }: Application): { clientId: string; clientSecret: string } {
    return { clientId, clientSecret: this.core.vault.open(sealedSecret) };
  }

  #audit(action: string, { url, kind, clientId }: Application, person: Author): void {
    const details = { kind, clientId };
    recordAudit(this.core.database, { category: 'settings', action, subject: url, person, details });
  }
}
