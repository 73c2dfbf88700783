// Carries each stored delivery to its end. All its state is in its row, so a restart loses nothing.
import { setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import { messageOf } from '@/lib/protocol/errors';
import { isActive } from '@/lib/protocol/review';
import { ForgeError, type Pull } from '@/server/features/forge';
import { logger } from '@/server/platform/logger';
import {
  activeDeliveries,
  deliveriesOfPull,
  type DeliveryRow,
  findDelivery,
  insertDelivery,
  type NewDelivery,
  updateDelivery,
} from './queries';
import { noteSeen } from './seen-pulls';
import { type StatusChange, CLOSED, OVERTAKEN, type ReviewServices, Steps } from './steps';

const REVIEWS_AT_ONCE = 3;
const MAX_FAILURES = 10;
const MIN_WAIT_MS = 1000;
const MAX_WAIT_MS = 61 * 60_000;

export class Reviews {
  readonly #underWay = new Map<number, AbortController>();
  readonly #inTurn = pLimit(REVIEWS_AT_ONCE);

  constructor(private readonly services: ReviewServices) {}

  /**
   * Stores it at once, and gives it after the first try at deciding on it. It gives nothing, and does nothing, for one
   * that has come before.
   */
  add(delivery: Omit<NewDelivery, 'status'>): Promise<DeliveryRow | undefined> {
    const { database } = this.services;
    const row = insertDelivery(database, { ...delivery, status: 'received' });
    if (!row) return Promise.resolve(undefined);
    return new Promise<void>((tried) => this.#start(row.id, tried)).then(() =>
      findDelivery(database, row.id),
    );
  }

  resume(): void {
    for (const { id } of activeDeliveries(this.services.database)) this.#start(id);
  }

  /** Ends those that fit. One that is being posted may be on the forge already, so it is left to find out. */
  end(projectId: string, fits: (delivery: DeliveryRow) => boolean, ending: StatusChange): void {
    for (const delivery of activeDeliveries(this.services.database)) {
      if (delivery.projectId !== projectId || delivery.status === 'posting' || !fits(delivery)) continue;
      this.#underWay.get(delivery.id)?.abort();
      this.#advance(delivery.id, ending);
    }
  }

  close(): void {
    for (const control of this.#underWay.values()) control.abort();
  }

  #start(id: number, tried?: () => void): void {
    const control = new AbortController();
    this.#underWay.set(id, control);
    this.#drive(id, control.signal, tried)
      .catch((error: unknown) => {
        if (!control.signal.aborted) logger.error({ err: error, delivery: id }, 'A review could not go on');
      })
      .finally(() => {
        this.#underWay.delete(id);
        tried?.();
      });
  }

  async #drive(id: number, signal: AbortSignal, tried?: () => void): Promise<void> {
    for (;;) {
      const delivery = findDelivery(this.services.database, id);
      if (!delivery || !isActive(delivery)) return;
      await delay(Math.max(0, delivery.retryAt - Date.now()), undefined, { signal });
      try {
        await this.#step(delivery, signal);
      } catch (error) {
        signal.throwIfAborted();
        this.#fail(id, error);
      }
      tried?.();
    }
  }

  async #step(delivery: DeliveryRow, signal: AbortSignal): Promise<void> {
    const steps = (): Steps => {
      signal.throwIfAborted();
      return new Steps(this.services, delivery, signal);
    };
    if (delivery.status === 'received') {
      const pull = await steps().currentPull();
      return this.#claim(delivery, pull, await steps().reasonToSkip(pull));
    }
    const next = await (delivery.status === 'posting'
      ? steps().post()
      : this.#inTurn(() => steps().review()));
    signal.throwIfAborted();
    this.#advance(delivery.id, next);
  }

  /** Nothing is awaited here, so two deliveries cannot both take one commit. */
  #claim({ id, projectId }: DeliveryRow, pull: Pull, reasonToSkip: string | undefined): void {
    const { number, state, title, head } = pull;
    noteSeen(this.services.database, projectId, pull);
    if (state !== 'open') {
      this.end(projectId, (other) => other.number === number && other.id < id, CLOSED);
      return this.#advance(id, { ...CLOSED, title });
    }
    const claimed = deliveriesOfPull(this.services.database, projectId, number).filter(
      (other) => other.headCommit !== null && (isActive(other) || other.status === 'posted'),
    );
    if (claimed.some((other) => other.id > id && other.headCommit !== head.commit))
      return this.#advance(id, { ...OVERTAKEN, title });
    this.end(projectId, (other) => other.number === number && isOlder(other, head.commit), OVERTAKEN);
    if (reasonToSkip) return this.#advance(id, { status: 'skipped', title, detail: reasonToSkip });
    const same = claimed.find((other) => other.headCommit === head.commit);
    const detail = `This commit ${same?.status === 'posted' ? 'has been' : 'is being'} reviewed already.`;
    this.#advance(
      id,
      same ? { status: 'skipped', title, detail } : { status: 'queued', title, headCommit: head.commit },
    );
  }

  #fail(id: number, error: unknown): void {
    const { database } = this.services;
    const { failures = 0, reviewUrl } = findDelivery(database, id) ?? {};
    const detail = messageOf(error);
    if (error instanceof ForgeError && error.temporary && failures < MAX_FAILURES) {
      const waitMs = Math.min(
        Math.max(error.waitMs ?? MIN_WAIT_MS * 2 ** failures, MIN_WAIT_MS),
        MAX_WAIT_MS,
      );
      const retry = { failures: failures + 1, retryAt: Date.now() + waitMs };
      return updateDelivery(database, id, { ...retry, detail: `Waiting to try again. ${detail}` });
    }
    this.#advance(
      id,
      reviewUrl
        ? { status: 'posted', detail: `The labels were not added. ${detail}` }
        : { status: 'failed', detail },
    );
  }

  #advance(id: number, next: StatusChange): void {
    const { database, sessions } = this.services;
    updateDelivery(database, id, { detail: null, failures: 0, ...next });
    const { sessionId, reviewUrl } = findDelivery(database, id) ?? {};
    const session = sessionId && !isActive(next) && sessions.find(sessionId);
    if (!session) return;
    const text = reviewUrl ? `The review is posted: ${reviewUrl}` : `No review was posted. ${next.detail}`;
    session.log.notify(reviewUrl ? 'info' : 'warning', text);
    if (!reviewUrl)
      session.stop().catch((error: unknown) => logger.error({ err: error }, 'A review went on'));
  }
}

/** Whether it has taken a commit other than this one. */
function isOlder({ headCommit }: DeliveryRow, head: string): boolean {
  return headCommit !== null && headCommit !== head;
}
