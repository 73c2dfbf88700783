import { type EventPayload, MAIN_AGENT, type SessionEvent } from '@/lib/protocol/events';
import { wellFormedJson } from '@/lib/text/well-formed';
import type { Database } from '@/server/db/database';
import { eventsOfAgent, insertEvent, lastSeq, latestEvents, toEvent } from '@/server/db/events';
import { hasMessage } from '@/server/db/inbox';
import { type SessionRow, updateSession } from '@/server/db/sessions';
import { Listeners } from '@/server/platform/listeners';
import { type Activity, ACTIVITY_TYPES, advance, AT_START, statusOf } from './activity';
import { commitsOf, type Write } from './commits';
import { InProgress, type ProgressFrame } from './in-progress';
import { LogMask } from './log-mask';
import { project } from './projections';

const PAYLOAD_VERSION = 1;

export type Entry = [agentId: string, payload: EventPayload];

export type LogListener = (frame: SessionEvent | ProgressFrame) => void;

/** One session's append-only log. An event is on disk before anybody hears of it. */
export class SessionLog {
  readonly mask = new LogMask();
  readonly #listeners = new Listeners<SessionEvent | ProgressFrame>();
  readonly #inProgress = new InProgress();
  #seq: number;
  #activity: Activity;

  constructor(
    private readonly database: Database,
    private session: SessionRow,
  ) {
    this.#seq = lastSeq(database, session.id);
    this.#activity = latestEvents(database, session.id, ACTIVITY_TYPES).reduce(advance, AT_START);
  }

  get sessionId(): string {
    return this.session.id;
  }

  get seq(): number {
    return this.#seq;
  }

  get activity(): Activity {
    return this.#activity;
  }

  /** Stores the events in one transaction. */
  append(agentId: string, payloads: EventPayload[], userId?: string): void {
    this.appendAll(
      payloads.map((payload) => [agentId, payload]),
      userId,
    );
  }

  /** The same, for events of several agents. */
  appendAll(entries: Entry[], userId?: string): void {
    if (entries.length > 0) commitsOf(this.database).now(this.#writeOf(entries, userId));
  }

  /** The same, with a change to other tables in their transaction. */
  appendWith(change: () => void, entries: Entry[], userId?: string): void {
    const write = this.#writeOf(entries, userId);
    const store = (): void => {
      write.store();
      change();
    };
    commitsOf(this.database).now({ ...write, store });
  }

  /**
   * As `append`, but on a busy server they share a commit with other sessions' events, so anything may happen
   * first. If the signal has aborted by then, they are not stored.
   */
  appendSoon(agentId: string, payloads: EventPayload[], signal?: AbortSignal): Promise<void> {
    return commitsOf(this.database).soon(this, () => {
      signal?.throwIfAborted();
      return this.#writeOf(payloads.map((payload) => [agentId, payload]));
    });
  }

  /** Tells people something in the chat. The model does not hear it. */
  notify(level: 'info' | 'warning', text: string, userId?: string): void {
    this.append(MAIN_AGENT, [{ type: 'notice.posted', level, text }], userId);
  }

  /** Sends a frame to those listening now, without storing it. */
  broadcast(given: ProgressFrame): void {
    const frame = this.mask.frame(given);
    if (!frame) return;
    this.#inProgress.add(frame);
    this.#listeners.announce(frame);
  }

  inProgress(): ProgressFrame[] {
    return this.#inProgress.frames();
  }

  /** A listener must not append. Returns the function that unsubscribes. */
  subscribe(listener: LogListener): () => void {
    return this.#listeners.subscribe(listener);
  }

  eventsOf(agentId: string): SessionEvent[] {
    return eventsOfAgent(this.database, this.session.id, agentId);
  }

  hasMessage(messageId: string): boolean {
    return hasMessage(this.database, this.session.id, messageId);
  }

  #writeOf(entries: Entry[], userId?: string): Write {
    const { database, session } = this;
    const at = new Date().toISOString();
    const rows = entries.map(([agentId, payload], index) => ({
      sessionId: session.id,
      seq: this.#seq + index + 1,
      type: payload.type,
      version: PAYLOAD_VERSION,
      at,
      agentId,
      userId: userId ?? null,
      // The API refuses half a character, and a history is never edited afterwards.
      payload: wellFormedJson(this.mask.event(agentId, payload)),
    }));
    // Listeners get what a later read would give, so a running fold cannot drift from a fresh one.
    const events = rows.map(toEvent);
    const activity = events.reduce(advance, this.#activity);
    const store = (): void => {
      for (const row of rows) insertEvent(database, row);
      for (const event of events) project(database, session, event);
      const status = statusOf(activity);
      if (status !== statusOf(this.#activity)) updateSession(database, session.id, { status, updatedAt: at });
    };
    const publish = (): void => {
      this.#seq += events.length;
      this.#activity = activity;
      for (const event of events) {
        if (event.type === 'owner.changed') this.session = { ...session, ownerId: event.to.id };
        this.#inProgress.settle(event);
        this.#listeners.announce(event);
      }
    };
    return { store, publish };
  }
}
