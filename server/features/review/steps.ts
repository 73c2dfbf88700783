// What takes a delivery from each status to the next. Every step can be repeated after a restart.
import type { DeliveryStatus } from '@/lib/protocol/review';
import { updateSession } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import { nearestAllowed } from '@/server/features/plans';
import type { SecretStores } from '@/server/secrets/stored-secrets';
import type { Session } from '@/server/session/session';
import { commitChanges } from './commit-changes';
import { type Pull, type PullClient, pullClient } from './github';
import { draftOf, findPosted, postReview } from './post';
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
  readonly #github: PullClient;

  constructor(
    private readonly services: ReviewServices,
    private readonly delivery: DeliveryRow,
    private readonly signal: AbortSignal,
  ) {
    const { outbound } = services.projects.mirrorOf(delivery.projectId).upstream;
    this.#setup = requireSetup(services, delivery.projectId);
    this.#github = pullClient(this.#setup.forge, outbound, delivery.number ?? 0);
  }

  /** Deliveries come late and out of order, so GitHub is asked how the pull request stands now. */
  async currentPull(): Promise<Pull> {
    const pull = await this.#github.get();
    this.signal.throwIfAborted();
    return pull;
  }

  async review(): Promise<StatusChange> {
    let session = this.delivery.status === 'reviewing' ? this.#session() : undefined;
    if (!session || !isBriefed(session)) {
      const pull = await this.currentPull();
      const outdated = this.#outdatedBy(pull);
      if (outdated) return outdated;
      session ??= await this.#open(pull);
      session.rename(titleOf(pull));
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

    let reviewUrl = delivery.reviewUrl ?? (await findPosted(this.#github, session.id));
    if (!reviewUrl) {
      const outdated = this.#outdatedBy(await this.currentPull());
      if (outdated) return outdated;
      reviewUrl = await postReview(this.#github, headCommit, draft, this.signal);
    }
    updateDelivery(services.database, delivery.id, { reviewUrl });
    const { findings, labels } = draft.review;
    if (labels.length > 0) await this.#github.addLabels(labels);
    const count = `${findings.length || 'No'} finding${findings.length === 1 ? '' : 's'}`;
    return { status: 'posted', detail: [count, ...labels].join(', ') };
  }

  #outdatedBy({ state, head }: Pull): StatusChange | undefined {
    if (state !== 'open') return CLOSED;
    return head.sha === this.delivery.headCommit ? undefined : OVERTAKEN;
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
      ref: pull.base.ref,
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
