// An operation of several steps on a workspace is written down first, so that it is never left half done.
import { eq } from 'drizzle-orm';
import type { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import { MAIN_AGENT } from '@/lib/protocol/events';
import { type Database, upsert } from '@/server/db/database';
import { intents } from '@/server/db/schema/intents';
import { findSession } from '@/server/db/sessions';
import { logger } from '@/server/platform/logger';
import { type Executor, SandboxError } from '@/server/sandbox/sandbox';
import type { Sessions } from './sessions';

export interface Intent<Details = unknown> {
  /** It is stored, and people read it in "An interrupted ...". */
  kind: string;
  /** They are stored too, so a later release must still read them. */
  details: z.ZodType<Details>;
  /**
   * Finishes or undoes it from wherever it stopped, with the lock held, and says which for the chat.
   * It can be interrupted in turn. It says nothing if the operation had ended after all.
   */
  repair(sessionId: string, details: Details, holder: Executor): Promise<string | undefined>;
}

export class Intents {
  #closed = false;

  constructor(
    private readonly database: Database,
    private readonly sessions: Sessions,
  ) {}

  /** For an intent that must be in the transaction of its first step. `carryOut` follows. */
  store<Details>({ kind }: Intent<Details>, sessionId: string, details: Details): void {
    upsert(this.database, intents, { sessionId, kind, details });
  }

  /**
   * Call it with the workspace's lock held. `work` cleans up after its own failures, but for the loss of
   * the sandbox or the server: then the repair comes before the next write.
   */
  async carryOut<Details, Result>(
    intent: Intent<Details>,
    sessionId: string,
    details: Details,
    work: () => Promise<Result>,
  ): Promise<Result> {
    this.store(intent, sessionId, details);
    try {
      const result = await work();
      this.#clear(sessionId);
      return result;
    } catch (error) {
      if (error instanceof SandboxError) this.#owe(intent, sessionId, details);
      else this.#clear(sessionId);
      throw error;
    }
  }

  /** At boot, before any agent wakes. */
  resume(known: Intent[]): void {
    for (const { sessionId, kind, details } of this.database.select().from(intents).all()) {
      try {
        const intent = known.find((each) => each.kind === kind);
        if (!intent) throw new Error(`Nothing repairs an interrupted ${kind}.`);
        this.#owe(intent, sessionId, intent.details.parse(details));
      } catch (error) {
        logger.error({ err: error, session: sessionId }, 'An interrupted operation could not be taken up');
      }
    }
  }

  /** What fails from now on is left to the next server. */
  close(): void {
    this.#closed = true;
  }

  #owe<Details>(intent: Intent<Details>, sessionId: string, details: Details): void {
    const workspace = this.#exists(sessionId) ? this.sessions.find(sessionId)?.workspace : undefined;
    workspace?.owe(async (holder) => {
      const notice = await intent.repair(sessionId, details, holder).then(
        (text) => (text ? { level: 'info' as const, text } : undefined),
        (error: unknown) => {
          if (error instanceof SandboxError || this.#closed) throw error;
          // Another try would fail in the same way, and shut people out of their files for good.
          logger.error({ err: error, session: sessionId }, 'An interrupted operation could not be repaired');
          const text = `An interrupted ${intent.kind} could be neither finished nor undone. ${messageOf(error)}`;
          return { level: 'warning' as const, text };
        },
      );
      if (notice && this.#exists(sessionId))
        this.sessions.find(sessionId)?.log.append(MAIN_AGENT, [{ type: 'notice.posted', ...notice }]);
      this.#clear(sessionId);
    });
    // A sandbox that cannot start says so itself.
    workspace?.settled().catch(() => undefined);
  }

  #exists(sessionId: string): boolean {
    return !this.#closed && findSession(this.database, sessionId) !== undefined;
  }

  #clear(sessionId: string): void {
    if (!this.#closed) this.database.delete(intents).where(eq(intents.sessionId, sessionId)).run();
  }
}
