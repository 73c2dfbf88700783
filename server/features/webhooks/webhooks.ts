// A project's one webhook: its secret, its registration at the forge, and whether it can be relied on.
import { randomBytes } from 'node:crypto';
import type { Author } from '@/lib/protocol/accounts';
import { type ForgeKind, FORGES } from '@/lib/protocol/forge';
import type { WebhookState } from '@/lib/protocol/webhook';
import { recordAudit } from '@/server/db/audit';
import type { Core } from '@/server/feature';
import {
  type Forge,
  type ForgeClient,
  forgeClient,
  forgeOf,
  hasFault,
  isSignedBy,
  quotaOf,
  readEvent,
  requireForge,
} from '@/server/features/forge';
import type { ForgeAccounts } from '@/server/features/forge-accounts';
import { API_PREFIX } from '@/server/http/route';
import type { Announce } from '@/server/http/socket/live-routes';
import { notFound, Refusal } from '@/server/platform/refusal';
import { Dispatcher } from './dispatcher';
import { Poller } from './poller';
import { deleteWebhook, findWebhook, saveWebhook, updateWebhook } from './queries';
import { receive } from './receive';
import type { Hints, Subscriber } from './subscriber';

const FORGED: Record<ForgeKind, string> = {
  github: "X-Hub-Signature-256 does not fit this webhook's secret.",
  gitlab: "X-Gitlab-Token is not this webhook's secret.",
  gitea: "X-Gitea-Signature does not fit this webhook's secret.",
};

/** A forge hides the webhooks from an account that may not see them. */
const isNotAllowed = (error: unknown): error is Refusal =>
  hasFault(error, 'forbidden') || hasFault(error, 'not-found');

export type WebhookServices = Core & { accounts: ForgeAccounts };

export class Webhooks implements Hints {
  readonly #dispatcher: Dispatcher;
  readonly #poller: Poller;
  /** Anybody can send a bad signature, so none is written to the disk. */
  readonly #refusals = new Map<string, string>();
  readonly #watchers: Announce[] = [];

  constructor(private readonly core: WebhookServices) {
    const { database, settings } = core;
    const changed = (projectId: string): void => this.changed(projectId);
    this.#dispatcher = new Dispatcher(database, changed);
    this.#poller = new Poller({
      database,
      dispatcher: this.#dispatcher,
      everySeconds: settings.pollSeconds,
      isServed: (projectId) => this.#isServed(projectId),
      quotaOf(projectId) {
        const forge = forgeOf(core, projectId);
        return forge && quotaOf(forge);
      },
      changed,
    });
  }

  subscribe(subscriber: Subscriber): void {
    this.#dispatcher.subscribe(subscriber);
  }

  poll(projectId: string): Promise<void> {
    return this.#poller.poll(projectId);
  }

  resume(): void {
    this.#dispatcher.resume();
    this.#poller.start();
  }

  stop(): void {
    this.#poller.stop();
    this.#dispatcher.close();
  }

  /** For a route that shows some of `stateOf`. */
  watch(announce: Announce): void {
    this.#watchers.push(announce);
  }

  changed(projectId: string): void {
    for (const announce of this.#watchers) announce(projectId);
  }

  stateOf(projectId: string): WebhookState {
    const webhook = findWebhook(this.core.database, projectId);
    const forge = forgeOf(this.core, projectId);
    const url = this.#urlOf(projectId);
    return {
      url,
      forge: forge && { kind: forge.kind, repository: forge.repository },
      setUp: webhook ? (webhook.registeredUrl === url ? 'registered' : 'by-hand') : 'none',
      heardAt: webhook?.heardAt ?? undefined,
      refusedAt: this.#refusals.get(projectId),
      listeners: this.#dispatcher.listenersOf(projectId).map(({ name }) => name),
      polling: this.#poller.stateOf(projectId),
    };
  }

  /** Refuses what is not genuine. The project's forge decides how it must be signed, and not the address it came to. */
  take(projectId: string, body: Buffer, headers: Headers): Promise<string> {
    const { database, vault } = this.core;
    const webhook = findWebhook(database, projectId);
    const forge = webhook && forgeOf(this.core, projectId);
    if (!webhook || !forge) throw notFound('webhook');
    if (!isSignedBy(forge.kind, vault.open(webhook.secret), body, headers)) {
      this.#refusals.set(projectId, new Date().toISOString());
      this.changed(projectId);
      throw new Refusal(401, 'bad_signature', FORGED[forge.kind]);
    }
    this.#refusals.delete(projectId);
    return receive(database, this.#dispatcher, {
      webhook,
      forge,
      event: readEvent(forge.kind, body, headers),
      body,
    });
  }

  /** Gives the new secret, for a person to enter at the forge. Until a delivery comes with it, Berth polls. */
  replaceSecret(projectId: string, person: Author, { forReviews = false } = {}): string {
    const { database, vault } = this.core;
    const secret = randomBytes(32).toString('hex');
    database.transaction(() => {
      saveWebhook(database, {
        projectId,
        secret: vault.seal(secret),
        forReviews: forReviews && (findWebhook(database, projectId)?.forReviews ?? true),
        registeredUrl: null,
        heardAt: null,
        heardTopics: [],
      });
      this.#audit('webhook.secret_changed', projectId, person);
    });
    this.#refusals.delete(projectId);
    return secret;
  }

  /** An existing secret stays, so a webhook that a person added at this address goes on working. */
  async register(projectId: string, person: Author): Promise<void> {
    const { database, vault } = this.core;
    const forge = await requireForge(this.core, projectId);
    const url = this.#urlOf(projectId);
    // The forge tries the webhook before it answers, so the secret is stored first.
    const before = findWebhook(database, projectId);
    const secret = before ? vault.open(before.secret) : this.replaceSecret(projectId, person);
    try {
      await this.#asAdmin(projectId, forge, person, (client) => client.saveWebhook({ url, secret }));
    } catch (error) {
      if (!isNotAllowed(error)) throw error;
      const advice = `Only an admin of ${forge.repository} can add a webhook. If you are one, link your account in your own settings. Or have one add it by hand on ${FORGES[forge.kind].name}.`;
      throw new Refusal(409, 'webhook_not_allowed', `${error.message}\n${advice}`);
    }
    const now = findWebhook(database, projectId);
    if (!now || vault.open(now.secret) !== secret)
      throw new Refusal(409, 'conflict', 'Somebody changed the webhook meanwhile. Try again.');
    database.transaction(() => {
      updateWebhook(database, projectId, { registeredUrl: url, forReviews: false });
      this.#audit('webhook.registered', projectId, person);
    });
    const former = before?.registeredUrl;
    if (former && former !== url)
      await this.#asAdmin(projectId, forge, person, (client) => client.removeWebhook(former));
  }

  /** Berth stops taking deliveries first, so a forge that is down or refuses cannot keep a leaked secret alive. */
  async remove(projectId: string, person: Author): Promise<void> {
    const { registeredUrl } = findWebhook(this.core.database, projectId) ?? {};
    this.#forget(projectId, person);
    const forge = forgeOf(this.core, projectId);
    if (!forge || !registeredUrl) return;
    try {
      await this.#asAdmin(projectId, forge, person, (client) => client.removeWebhook(registeredUrl));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const message = `Berth takes no more deliveries, but the webhook is still on ${FORGES[forge.kind].name}. Delete it there.`;
      throw new Refusal(error.status, error.code, `${message}\n${error.message}`);
    }
  }

  /** Call it once reviews are off. */
  removeIfOnlyForReviews(projectId: string, person: Author): void {
    const { forReviews } = findWebhook(this.core.database, projectId) ?? {};
    if (forReviews && this.#dispatcher.listenersOf(projectId).length === 0) this.#forget(projectId, person);
  }

  /** The project's token is often a bot's, which may push but not administer. The person's own account then may. */
  async #asAdmin(
    projectId: string,
    forge: Forge,
    person: Author,
    work: (client: ForgeClient) => Promise<void>,
  ): Promise<void> {
    try {
      await work(forgeClient(this.core, projectId, forge));
    } catch (error) {
      if (forge.token && !isNotAllowed(error)) throw error;
      const own = await this.core.accounts.actorFor(projectId, person);
      if (!own.login || !own.forge) throw error;
      await work(forgeClient(this.core, projectId, own.forge));
    }
  }

  #forget(projectId: string, person: Author): void {
    const { database } = this.core;
    if (!findWebhook(database, projectId)) return;
    database.transaction(() => {
      deleteWebhook(database, projectId);
      this.#audit('webhook.removed', projectId, person);
    });
    this.#refusals.delete(projectId);
  }

  #urlOf(projectId: string): string {
    const kind = forgeOf(this.core, projectId)?.kind ?? 'github';
    return `${this.core.settings.publicUrl}${API_PREFIX}/webhooks/${kind}/${projectId}`;
  }

  /** Only a delivery proves that the forge can reach Berth. */
  #isServed(projectId: string): boolean {
    const webhook = findWebhook(this.core.database, projectId);
    if (!webhook?.heardAt || this.#refusals.has(projectId)) return false;
    if (webhook.registeredUrl) return webhook.registeredUrl === this.#urlOf(projectId);
    const needed = this.#dispatcher.listenersOf(projectId).flatMap(({ topics }) => topics);
    return needed.every((topic) => webhook.heardTopics.includes(topic));
  }

  #audit(action: string, projectId: string, person: Author): void {
    recordAudit(this.core.database, {
      category: 'settings',
      action,
      subject: "The project's webhook",
      person,
      projectId,
    });
  }
}
