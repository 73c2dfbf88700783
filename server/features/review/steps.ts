// What takes a delivery from each status to the next. Every step can be repeated after a restart.
import { FORGES } from '@/lib/protocol/forge';
import type { DeliveryStatus } from '@/lib/protocol/review';
import { updateSession } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import { type ForgeClient, forgeClient, type Pull } from '@/server/features/forge';
import { nearestAllowed } from '@/server/features/plans';
import type { SecretStores } from '@/server/secrets/stored-secrets';
import type { Session } from '@/server/session/session';
import { commitChanges } from './commit-changes';
import { draftOf, keyOf, postReview } from './post';
import { fetchPull } from './pull-commits';
import { type DeliveryRow, updateDelivery } from './queries';
import { brief, commitsOf, isBriefed, titleOf, untilReviewed } from './review-session';
import { requireSetup, type Setup } from './settings';

export type ReviewServices = SecretStores & Pick<Core, 'projects' | 'sessions' | 'agentFiles'>;

export type StatusChange = Partial<DeliveryRow> & { status: DeliveryStatus };

export const CLOSED: StatusChange = { status: 'skipped', detail: 'The pull request was closed.' };
export const OVERTAKEN: StatusChange = { status: 'replaced', detail: 'A newer commit was pushed.' };

/** One delivery at one moment. */
export class Steps {
  readonly #setup: Setup;
  readonly #client: ForgeClient;
  readonly #number: number;

  constructor(
    private readonly services: ReviewServices,
    private readonly delivery: DeliveryRow,
    private readonly signal: AbortSignal,
  ) {
    this.#setup = requireSetup(services, delivery.projectId);
    this.#client = forgeClient(services, delivery.projectId, this.#setup.forge);
    this.#number = delivery.number ?? 0;
  }

  /** Deliveries come late and out of order, so the forge is asked how the pull request stands now. */
  async currentPull(): Promise<Pull> {
    const pull = await this.#client.pull(this.#number);
    this.signal.throwIfAborted();
    return pull;
  }

  /** A maintainer may ask for any open one. */
  async reasonToSkip(pull: Pull): Promise<string | undefined> {
    const { drafts, outsiders } = this.#setup;
    if (pull.state !== 'open' || this.delivery.digest === null) return undefined;
    if (pull.draft && !drafts) return 'It is a draft.';
    const isWelcome = outsiders || (await this.#isByInsider(pull));
    this.signal.throwIfAborted();
    return isWelcome ? undefined : 'Its author is not a collaborator of the repository.';
  }

  async review(): Promise<StatusChange> {
    let session = this.delivery.status === 'reviewing' ? this.#session() : undefined;
    if (!session || !isBriefed(session)) {
      const pull = await this.currentPull();
      const outdated = this.#outdatedBy(pull);
      if (outdated) return outdated;
      session ??= await this.#open(pull);
      session.rename(titleOf(FORGES[this.#setup.forge.kind].sign, pull));
      await brief(this.services, session, pull, this.signal);
    }
    await untilReviewed(session, this.signal);
    return { status: 'posting' };
  }

  async post(): Promise<StatusChange> {
    const { services, delivery } = this;
    const { projectId } = delivery;
    const session = this.#session();
    const { baseCommit, headCommit } = commitsOf(session);
    const changes = commitChanges(services.projects.mirrorOf(projectId).folder, baseCommit, headCommit);
    const draft = await draftOf(services, { sessionId: session.id, projectId, changes });

    const target = { kind: 'pull', number: this.#number } as const;
    let reviewUrl = delivery.reviewUrl ?? (await this.#client.findPosted(target, keyOf(session.id)))?.url;
    if (!reviewUrl) {
      const outdated = this.#outdatedBy(await this.currentPull());
      if (outdated) return outdated;
      reviewUrl = await postReview(this.#client, this.#number, headCommit, draft);
    }
    updateDelivery(services.database, delivery.id, { reviewUrl });
    const { findings, labels } = draft.review;
    if (labels.length > 0) await this.#client.addLabels(target, labels);
    const count = `${findings.length || 'No'} finding${findings.length === 1 ? '' : 's'}`;
    return { status: 'posted', detail: [count, ...labels].join(', ') };
  }

  /** Where its branch is says nothing: anybody can open a pull request between two public branches. */
  async #isByInsider({ byInsider, author }: Pull): Promise<boolean> {
    if (byInsider !== undefined) return byInsider;
    if ((await this.#client.repository()).private) return true;
    return ['write', 'admin'].includes(await this.#client.permissionOf(author));
  }

  #outdatedBy({ state, head }: Pull): StatusChange | undefined {
    if (state !== 'open') return CLOSED;
    return head.commit === this.delivery.headCommit ? undefined : OVERTAKEN;
  }

  #session(): Session {
    const { sessionId } = this.delivery;
    const session = sessionId && this.services.sessions.find(sessionId);
    if (!session) throw new Error('Its session was deleted.');
    return session;
  }

  async #open(pull: Pull): Promise<Session> {
    const { database, projects, sessions } = this.services;
    const { id, projectId } = this.delivery;
    const { baseCommit, ...commits } = await fetchPull(projects, projectId, pull);
    this.signal.throwIfAborted();
    const policy = { mode: nearestAllowed(database, 'dontAsk'), readOnly: true, offline: true };
    return sessions.create({ projectId, ...policy }, this.#setup.owner, {
      ref: pull.base.branch,
      commit: baseCommit,
      fillLog: (sessionId) =>
        database.transaction(() => {
          const origin = { kind: 'pull-request' as const, ...commits };
          updateSession(database, sessionId, { origin, trusted: false, openToProject: true });
          const progress = !this.signal.aborted && { status: 'reviewing' as const, detail: null };
          updateDelivery(database, id, { sessionId, ...progress });
        }),
    });
  }
}
