import { openTerminal } from '@/lib/executor/terminals';
import type { TerminalSize } from '@/lib/protocol/terminals';
import { lossOfRights } from '@/server/auth/access';
import { findSession } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import { logger } from '@/server/platform/logger';
import { Refusal } from '@/server/platform/refusal';
import type { Session } from '@/server/session/session';
import { sessionGate } from '@/server/session/session-gate';
import type { CommandPlace } from '@/server/tools/tool';
import { OpenTerminal } from './open-terminal';
import { deleteTerminal, insertTerminal, listTerminals, type TerminalRow } from './queries';
import type { TerminalEdits } from './terminal-edits';

const MAX_EACH = 8;

interface Services extends Pick<Core, 'database' | 'auth' | 'ruleBook' | 'sessions'> {
  terminalEdits: TerminalEdits;
}

/** People's terminals, in every session. Each is its opener's alone, and ends when they may no longer drive. */
export class Terminals {
  readonly #open = new Map<string, OpenTerminal>();

  constructor(private readonly services: Services) {
    services.auth.changes.subscribe(() => {
      for (const terminal of this.#open.values()) this.#closeIfForbidden(terminal);
    });
  }

  /** Oldest first. */
  of(sessionId: string, ownerId: string): OpenTerminal[] {
    return [...this.#open.values()].filter(
      ({ row }) => row.sessionId === sessionId && row.ownerId === ownerId,
    );
  }

  find(sessionId: string, ownerId: string, id?: string): OpenTerminal | undefined {
    return this.of(sessionId, ownerId).find(({ row }) => row.id === id);
  }

  async open(
    session: Session,
    ownerId: string,
    size: TerminalSize,
    signal: AbortSignal,
  ): Promise<OpenTerminal> {
    const { database, sessions } = this.services;
    const place = await this.#place(session, signal);
    const env = { ...(await sessions.environmentOf(session)), ...place.env };
    if (this.of(session.id, ownerId).length >= MAX_EACH) {
      throw new Refusal(409, 'too_many_terminals', `You have ${MAX_EACH} terminals here. Close one first.`);
    }
    // It is recorded before it starts, so that a crash leaves no shell unaccounted for.
    const row = { id: place.id, sessionId: session.id, ownerId };
    insertTerminal(database, row);
    const starting = session.workspace.call(openTerminal, { id: row.id, size, env });
    const terminal = this.#keep(row, session, starting);
    await starting;
    return terminal;
  }

  /** Follows the shells that the last server left, and gives them their proxy back. */
  resume(): void {
    for (const row of listTerminals(this.services.database)) {
      const session = this.services.sessions.get(row.sessionId);
      this.#keep(row, session, this.#place(session, new AbortController().signal));
    }
  }

  #keep(row: TerminalRow, session: Session, reachable: Promise<unknown>): OpenTerminal {
    const terminal = new OpenTerminal(row, session, reachable, () =>
      this.services.terminalEdits.noteActivity(session.id),
    );
    this.#open.set(row.id, terminal);
    terminal.ended
      .then(() => {
        this.#open.delete(row.id);
        deleteTerminal(this.services.database, row.id);
      })
      .catch((error: unknown) => logger.error({ err: error }, "A terminal's end could not be recorded"));
    this.#closeIfForbidden(terminal);
    return terminal;
  }

  /** A terminal's connections are judged as a background job's are. It has a gate of its own, which no skill widens. */
  async #place(session: Session, signal: AbortSignal): Promise<CommandPlace> {
    const gate = sessionGate(this.services.ruleBook, session);
    const place = await session.network.placeCommand(gate, () => {}, signal);
    place.leave();
    return place;
  }

  #closeIfForbidden(terminal: OpenTerminal): void {
    if (this.#mayDrive(terminal.row)) return;
    terminal.close().catch((error: unknown) => logger.warn({ err: error }, 'Could not close a terminal'));
  }

  #mayDrive({ sessionId, ownerId }: TerminalRow): boolean {
    const { database } = this.services;
    const session = findSession(database, sessionId);
    return session !== undefined && lossOfRights(database, session, ownerId) === undefined;
  }
}
