// Deliveries are stored in their event's transaction, and removed only after the receiver's yes. So a kill loses none,
// and can only repeat one under the same id.
import { asc, eq, sql } from 'drizzle-orm';
import { MAIN_AGENT } from '@/lib/protocol/events';
import type { DeliveryResult } from '@/lib/protocol/notifications';
import type { Database } from '@/server/db/database';
import { onStatement } from '@/server/db/writes';
import type { Core } from '@/server/feature';
import { newId } from '@/server/platform/ids';
import { logger } from '@/server/platform/logger';
import { messageFor, testMessage } from './messages';
import { type Attempt, post } from './post';
import { type DeliveryRow, outgoingDeliveries, outgoingWebhooks, type WebhookRow } from './tables';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
/** After each failed attempt. About a day in all. */
const BACK_OFF_MS = [1000, 10_000, MINUTE, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 6 * HOUR, 15 * HOUR];

/** How long to wait after so many failures, or nothing to give up. */
export function retryDelay(failures: number, askedMs = 0): number | undefined {
  const delay = BACK_OFF_MS[failures - 1];
  return delay && Math.max(delay, Math.min(askedMs, HOUR));
}

/** Triggers see every writer, and run for no event of an agent's ordinary step. */
function storeWithEvents({ $client }: Database): void {
  const enqueue = (sessionId: string, topic: string, seq: string): string => `
    INSERT INTO outgoing_deliveries (id, webhook_id, session_id, seq)
    SELECT lower(hex(randomblob(10))), hook.id, session.id, ${seq}
    FROM sessions AS session JOIN outgoing_webhooks AS hook ON hook.project_id = session.project_id
    WHERE session.id = ${sessionId} AND ${topic} IN (SELECT value FROM json_each(hook.topics))`;
  const ofLastTurn = (column: string): string => `(
    SELECT ${column} FROM events WHERE session_id = new.id AND type = 'turn.ended' AND agent_id = '${MAIN_AGENT}'
    ORDER BY +seq DESC LIMIT 1)`;
  // A turn's end is the work's end only if no message and no teammate carries it on.
  $client.exec(`
    CREATE TEMP TRIGGER notify_approvals AFTER INSERT ON approvals WHEN new.kind != 'plan'
    BEGIN ${enqueue('new.session_id', "'approvals'", 'new.seq')}; END;
    CREATE TEMP TRIGGER notify_plans AFTER INSERT ON events WHEN new.type IN ('plan.proposed', 'plan.decided')
    BEGIN ${enqueue('new.session_id', "'plans'", 'new.seq')}; END;
    CREATE TEMP TRIGGER notify_finished AFTER UPDATE OF status ON sessions
    WHEN old.status IN ('running', 'waiting') AND new.status IN ('idle', 'error')
    BEGIN ${enqueue('new.id', "'finished'", ofLastTurn('seq'))} AND ${ofLastTurn('at')} = new.updated_at; END`);
}

/** Each webhook gets one request at a time, so that a slow receiver holds up no other. */
export class Outbox {
  readonly #stopping = new AbortController();
  readonly #sending = new Map<string, Promise<void>>();
  readonly #timers = new Map<string, NodeJS.Timeout>();

  constructor(private readonly core: Core) {
    storeWithEvents(core.database);
    onStatement(core.database, 'INSERT ON outgoing_deliveries', 'new.webhook_id', (id) => this.#wake(id, 0));
  }

  resume(): void {
    for (const { id } of this.core.database.select().from(outgoingWebhooks).all()) this.#wake(id, 0);
  }

  /** It is tried once. If it arrives, what waits is sent at once. */
  async test(webhook: WebhookRow): Promise<DeliveryResult> {
    const message = await testMessage(this.core, newId(), webhook.projectId);
    const result = this.#note(webhook.id, await post(this.core, webhook, message, this.#stopping.signal));
    if (result.ok) this.hurry(webhook.id);
    return result;
  }

  hurry(webhookId: string): void {
    const ofWebhook = eq(outgoingDeliveries.webhookId, webhookId);
    this.core.database.update(outgoingDeliveries).set({ dueAt: 0 }).where(ofWebhook).run();
    this.#wake(webhookId, 0);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    for (const timer of this.#timers.values()) clearTimeout(timer);
    await Promise.all(this.#sending.values());
  }

  #wake(webhookId: string, delayMs: number): void {
    clearTimeout(this.#timers.get(webhookId));
    const look = (): void => {
      this.#timers.delete(webhookId);
      // A request that is under way looks again when it ends.
      if (this.#stopping.signal.aborted || this.#sending.has(webhookId)) return;
      const done = this.#sendNext(webhookId).catch((error: unknown) => {
        logger.error({ err: error }, 'An outgoing webhook could not be served');
        return MINUTE;
      });
      const carryOn = (nextMs: number | undefined): void => {
        this.#sending.delete(webhookId);
        if (nextMs !== undefined) this.#wake(webhookId, nextMs);
      };
      this.#sending.set(webhookId, done.then(carryOn));
    };
    this.#timers.set(webhookId, setTimeout(look, delayMs).unref());
  }

  /** Gives how soon to look again, if anything waits. */
  async #sendNext(webhookId: string): Promise<number | undefined> {
    const { database } = this.core;
    const next = database
      .select()
      .from(outgoingDeliveries)
      .innerJoin(outgoingWebhooks, eq(outgoingWebhooks.id, outgoingDeliveries.webhookId))
      .where(eq(outgoingDeliveries.webhookId, webhookId))
      .orderBy(asc(outgoingDeliveries.dueAt), sql`${outgoingDeliveries}.rowid`)
      .get();
    if (!next) return undefined;
    const { outgoing_deliveries: delivery, outgoing_webhooks: webhook } = next;
    if (delivery.dueAt > Date.now()) return delivery.dueAt - Date.now();

    const message = await messageFor(this.core, delivery);
    const attempt = message && (await post(this.core, webhook, message, this.#stopping.signal));
    // One that the server's stop cut short has not failed.
    if (this.#stopping.signal.aborted && !attempt?.ok) return undefined;
    database.transaction(() => this.#settle(delivery, attempt));
    return 0;
  }

  #settle({ id, webhookId, attempts }: DeliveryRow, attempt: Attempt | undefined): void {
    const { database } = this.core;
    const itself = eq(outgoingDeliveries.id, id);
    const delay = attempt && !attempt.ok ? retryDelay(attempts + 1, attempt.waitMs) : undefined;
    const again = delay && { attempts: attempts + 1, dueAt: Date.now() + delay };
    if (again) database.update(outgoingDeliveries).set(again).where(itself).run();
    else database.delete(outgoingDeliveries).where(itself).run();
    if (!attempt) return;
    const end = attempt.ok || again ? '' : ` Berth gave that message up after ${attempts + 1} attempts.`;
    this.#note(webhookId, { ...attempt, message: attempt.message + end });
  }

  #note(webhookId: string, { ok, message }: Attempt): DeliveryResult {
    const last = { at: new Date().toISOString(), ok, message };
    this.core.database.update(outgoingWebhooks).set({ last }).where(eq(outgoingWebhooks.id, webhookId)).run();
    return last;
  }
}
