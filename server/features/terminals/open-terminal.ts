import { attachTerminal, closeTerminal, followTerminal } from '@/lib/executor/terminals';
import { messageOf } from '@/lib/protocol/errors';
import type { Terminal, TerminalFrame } from '@/lib/protocol/terminals';
import type { Session } from '@/server/session/session';
import type { TerminalRow } from './queries';

const CLOSE_LIMIT_MS = 15_000;

/** One person's shell, followed until it ends. */
export class OpenTerminal {
  /** Resolves with the cause, unless the shell exited or was closed. Stays open if the server stops first. */
  readonly ended: Promise<string | undefined>;
  state: Terminal;
  readonly #viewers = new Set<(frame: TerminalFrame) => void>();
  readonly #leaving = new AbortController();
  #release?: () => void;

  constructor(
    readonly row: TerminalRow,
    private readonly session: Session,
    /** Resolves once the shell can be asked for. */
    private readonly reachable: Promise<unknown>,
    /** Called whenever it may have changed a file. */
    private readonly onActivity: () => void,
  ) {
    this.state = { id: row.id, program: 'bash', busy: false };
    this.ended = new Promise((resolve) => {
      // Watching also keeps the session, and so its proxy, in memory.
      const unwatch = session.watch({
        changed() {},
        closed: (why) => {
          this.#leaving.abort();
          if (why === 'deleted') resolve('The session was deleted.');
          else if (session.row.archivedAt) resolve('The session was archived.');
        },
      });
      void this.#follow()
        .then(() => undefined, messageOf)
        .then((cause) => {
          if (!this.#leaving.signal.aborted) resolve(cause);
          this.#leaving.abort();
          this.onActivity();
          this.#keepAwake();
          unwatch();
        });
    });
  }

  /** Shows it to one client until the shell ends or the signal aborts. */
  async attach(
    input: AsyncIterable<Uint8Array>,
    show: (frame: TerminalFrame) => void,
    signal: AbortSignal,
  ): Promise<void> {
    this.#viewers.add(show);
    this.#keepAwake();
    try {
      show({ type: 'state', ...this.state });
      await this.reachable;
      const onProgress = (frame: TerminalFrame): void => {
        this.onActivity();
        show(frame);
      };
      const options = { body: input, onProgress, signal, passive: true };
      await this.session.workspace.call(attachTerminal, { id: this.row.id }, options);
    } finally {
      this.#viewers.delete(show);
      this.#keepAwake();
    }
  }

  async close(): Promise<void> {
    await this.reachable;
    const options = { passive: true, signal: AbortSignal.timeout(CLOSE_LIMIT_MS) };
    await this.session.workspace.call(closeTerminal, { id: this.row.id }, options);
  }

  async #follow(): Promise<void> {
    await this.reachable;
    const onProgress = (activity: Omit<Terminal, 'id'>): void => {
      this.state = { ...this.state, ...activity };
      this.onActivity();
      this.#keepAwake();
      for (const show of this.#viewers) show({ type: 'state', ...this.state });
    };
    const options = { onProgress, signal: this.#leaving.signal, passive: true };
    await this.session.workspace.call(followTerminal, { id: this.row.id }, options);
  }

  /** A prompt that nobody looks at must not keep a sandbox running for months. */
  #keepAwake(): void {
    if (!this.#leaving.signal.aborted && (this.state.busy || this.#viewers.size > 0)) {
      this.#release ??= this.session.workspace.hold();
    } else {
      this.#release?.();
      this.#release = undefined;
    }
  }
}
