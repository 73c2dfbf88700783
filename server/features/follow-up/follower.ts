// Decides when a session's pull request is looked at. What was done is in the database, so a look too many does no harm.
import pLimit from 'p-limit';
import { findSession } from '@/server/db/sessions';
import { ForgeError } from '@/server/features/forge';
import { logger } from '@/server/platform/logger';
import { Refusal } from '@/server/platform/refusal';
import type { Extension } from '@/server/session/extension';
import { archiveMerged, awaitsArchive } from './merge';
import { findFollowUp } from './queries';
import { type FollowUpServices, followUpOn, isBusy, type Progress } from './rounds';

/** A review and the jobs of one CI run arrive in several deliveries, and should be one round. */
const GATHER_MS = 2000;
const RETRY_MS = 60_000;

export class Follower {
  /** The sessions that are due for a look, or are having one. */
  readonly #due = new Map<string, NodeJS.Timeout>();
  readonly #again = new Set<string>();
  readonly #untilRest = new Set<string>();
  /** Each starts a sandbox, and many merges can be heard of at once. */
  readonly #archiving = pLimit(1);
  readonly #stopping = new AbortController();

  constructor(private readonly services: FollowUpServices) {}

  readonly extension: Extension = {
    name: 'follow-up',
    stage: 'project',
    attach: (session) =>
      session.log.subscribe((frame) => {
        if (this.#untilRest.has(session.id) && 'seq' in frame && !isBusy(session.row)) this.look(session.id);
      }),
  };

  look(id: string, delayMs = GATHER_MS): void {
    const { database, pullRequests } = this.services;
    if (this.#stopping.signal.aborted) return;
    this.#untilRest.delete(id);
    if (this.#due.has(id)) return void this.#again.add(id);
    const pull = pullRequests.of(id);
    const row = pull && findSession(database, id);
    if (!pull || !row || !(awaitsArchive(this.services, id, pull) || findFollowUp(database, row))) return;
    this.#due.set(id, setTimeout(() => void this.#take(id), delayMs).unref());
  }

  stop(): void {
    this.#stopping.abort();
    for (const timer of this.#due.values()) clearTimeout(timer);
  }

  async #take(id: string): Promise<void> {
    this.#again.delete(id);
    const next = await this.#act(id).catch((error: unknown) => this.#waitAfter(id, error));
    this.#due.delete(id);
    if (this.#stopping.signal.aborted) return;
    const row = findSession(this.services.database, id);
    if (typeof next === 'number') this.look(id, next);
    else if (next === 'busy' && row && isBusy(row)) this.#untilRest.add(id);
    else if (next === 'busy' || this.#again.has(id)) this.look(id);
  }

  async #act(id: string): Promise<Progress> {
    const pull = this.services.pullRequests.of(id);
    if (!pull || !awaitsArchive(this.services, id, pull)) return followUpOn(this.services, id);
    return this.#archiving(() => archiveMerged(this.services, id, pull, this.#stopping.signal));
  }

  /** How long until the next try. A lasting refusal waits for the next change. */
  #waitAfter(id: string, error: unknown): number | 'done' {
    if (error instanceof Refusal && ['busy', 'agent_working'].includes(error.code)) return GATHER_MS;
    if (!this.#stopping.signal.aborted)
      logger.warn({ err: error, session: id }, 'A pull request could not be followed up');
    if (error instanceof ForgeError ? !error.temporary : error instanceof Refusal && error.status < 500)
      return 'done';
    return Math.max(RETRY_MS, (error instanceof ForgeError && error.waitMs) || 0);
  }
}
