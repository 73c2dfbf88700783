// Polls for the projects that somebody needs news of: often where the webhook does not bring it, and seldom where it does.
import pLimit from 'p-limit';
import type { WebhookState } from '@/lib/protocol/webhook';
import type { Database } from '@/server/db/database';
import { listProjects } from '@/server/db/projects';
import { logger } from '@/server/platform/logger';
import type { Dispatcher } from './dispatcher';

/** Forges lose deliveries, and nobody tells Berth of a webhook that was deleted. */
const BACKUP_ROUNDS = 15;
const PROJECTS_AT_ONCE = 4;

export interface Quota {
  remaining: number;
  limit: number;
  /** In milliseconds since 1970. */
  resetAt: number;
}

/**
 * How long to rest after a poll, so that more like it leave a quarter of the quota to people until it renews.
 * Its cost includes what else used the token meanwhile, which errs towards rest.
 */
export function restAfter(before: Quota | undefined, after: Quota | undefined, now: number): number {
  if (!after || after.resetAt <= now) return 0;
  const spare = after.remaining - after.limit / 4;
  const cost = before?.resetAt === after.resetAt ? Math.max(before.remaining - after.remaining, 0) : 1;
  return Math.ceil((after.resetAt - now) * (spare > cost ? cost / spare : 1));
}

interface Services {
  database: Database;
  dispatcher: Dispatcher;
  everySeconds: number;
  /** Whether the webhook brings all that the project's listeners need. */
  isServed(projectId: string): boolean;
  quotaOf(projectId: string): Quota | undefined;
  changed(projectId: string): void;
}

interface LastPoll {
  at: number;
  round: number;
  restUntil: number;
}

export class Poller {
  readonly #last = new Map<string, LastPoll>();
  readonly #underWay = new Set<string>();
  readonly #inTurn = pLimit(PROJECTS_AT_ONCE);
  #round = 0;
  #timer?: NodeJS.Timeout;

  constructor(private readonly services: Services) {}

  /** The first round catches up on what happened while the server was down, which no forge sends again by itself. */
  start(): void {
    this.#timer = setInterval(() => this.#pollDue(), this.services.everySeconds * 1000);
    this.#pollDue();
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#inTurn.clearQueue();
  }

  /** During a rate limit it does nothing: a round follows. */
  async poll(projectId: string): Promise<void> {
    const { dispatcher } = this.services;
    try {
      if (dispatcher.troubleOf(projectId).pausedUntil) return void this.#last.delete(projectId);
      const [round, before] = [this.#round, this.services.quotaOf(projectId)];
      await dispatcher.poll(projectId);
      if (!this.#timer) return;
      const at = Date.now();
      this.#last.set(projectId, {
        at,
        round,
        restUntil: at + restAfter(before, this.services.quotaOf(projectId), at),
      });
      this.services.changed(projectId);
    } catch (error) {
      logger.error({ err: error, projectId }, 'A poll failed');
    }
  }

  stateOf(projectId: string): WebhookState['polling'] {
    const { dispatcher, everySeconds } = this.services;
    if (dispatcher.listenersOf(projectId).length === 0) return undefined;
    const last = this.#last.get(projectId);
    const { failure, pausedUntil } = dispatcher.troubleOf(projectId);
    const restUntil = last && last.restUntil > Date.now() + everySeconds * 1000 ? last.restUntil : undefined;
    const until = pausedUntil ?? restUntil;
    return {
      everySeconds: everySeconds * this.#roundsApart(projectId),
      isBackup: this.services.isServed(projectId),
      lastAt: last && new Date(last.at).toISOString(),
      error: failure,
      pausedUntil: until === undefined ? undefined : new Date(until).toISOString(),
    };
  }

  #roundsApart(projectId: string): number {
    const isWell =
      this.services.isServed(projectId) && !this.services.dispatcher.troubleOf(projectId).failure;
    return isWell ? BACKUP_ROUNDS : 1;
  }

  #isDue(projectId: string): boolean {
    if (this.#underWay.has(projectId) || this.services.dispatcher.listenersOf(projectId).length === 0)
      return false;
    const last = this.#last.get(projectId);
    return (
      !last || (last.restUntil <= Date.now() && this.#round - last.round >= this.#roundsApart(projectId))
    );
  }

  #pollDue(): void {
    this.#round++;
    for (const { id } of listProjects(this.services.database)) {
      try {
        if (!this.#isDue(id)) continue;
        this.#underWay.add(id);
        void this.#inTurn(() => this.poll(id)).finally(() => this.#underWay.delete(id));
      } catch (error) {
        logger.error({ err: error, projectId: id }, 'A poll could not begin');
      }
    }
  }
}
