import { messageOf } from '@/lib/protocol/errors';
import type { SessionMcpServer } from '@/lib/protocol/mcp';
import { orAbort } from '@/server/platform/abort';
import type { Executor } from '@/server/sandbox/sandbox';
import type { AgentSandbox, CommandPlace, ToolContext } from '@/server/tools/tool';
import type { Connection } from './connection';
import { Deadlines } from './deadlines';
import type { Definition } from './definition';
import type { KeptList } from './kept-list';
import type { Way } from './remote-transport';
import type { CallResult } from './results';

/** How long a request waits for the tools of a server that has never listed them. */
const FIRST_LIST_MS = 15_000;

export interface Surroundings {
  way: Way;
  /** Whether nobody has changed the session's files yet. */
  isUntouched(): boolean;
  warn(text: string): void;
  /** Its `status` may have. */
  changed(): void;
}

type Run = { connection: Connection; place?: CommandPlace };

/** One server in one session. It starts when it is needed, and again after it has ended. */
export class SessionServer {
  /** By the sandbox that each runs in, since a read-only agent must not use a writable one. */
  readonly #runs = new Map<Executor | 'remote', Run>();
  readonly #deadlines = new Deadlines();
  readonly #retiring = new AbortController();
  #starts = 0;
  #firstList?: Promise<void>;
  #failure?: string;

  constructor(
    readonly definition: Definition,
    readonly list: KeptList,
    private readonly surroundings: Surroundings,
  ) {}

  get status(): Pick<SessionMcpServer, 'state' | 'failure'> {
    if (this.#starts > 0) return { state: 'starting' };
    if (this.#failure !== undefined) return { state: 'failed', failure: this.#failure };
    return { state: this.#runs.size > 0 ? 'running' : 'idle' };
  }

  /** Starts it if its tools are not known, and waits a while for them. Tools that come later join at a later step. */
  async discover(sandbox: AgentSandbox): Promise<void> {
    if (this.list.current) return;
    await (this.#firstList ??= new Promise((resolve) => {
      const deadline = this.#deadlines.start(FIRST_LIST_MS, () => {
        this.#warn('It is slow to start, so the agent goes on without its tools until it has.');
        resolve();
      });
      void this.#start(sandbox).then(() => {
        deadline.end();
        resolve();
      });
    }));
  }

  /** Rejects with the cause as a sentence, or with the signal's reason. */
  async call(
    tool: string,
    input: Record<string, unknown>,
    { sandbox, signal, show }: ToolContext,
  ): Promise<{ result: CallResult; notes: string[] }> {
    const attempt = async (): Promise<{ result: CallResult; notes: string[] }> => {
      const { connection, place } = await orAbort(this.#run(sandbox), signal);
      return { result: await connection.call(tool, input, signal, show), notes: place?.notes() ?? [] };
    };
    return attempt().catch(async (error: unknown) => {
      const { Forgotten } = await import('./connection');
      if (!(error instanceof Forgotten)) throw error;
      return attempt();
    });
  }

  /** The agent gets the tools that it lists now. */
  async restart(sandbox: AgentSandbox): Promise<void> {
    this.stop('A person restarted it.');
    await this.#start(sandbox);
    if (!this.#retiring.signal.aborted) this.list.adoptNewer();
  }

  /** Whatever kept it from starting may have changed too, so it gets another try. */
  stop(cause: string): void {
    for (const { connection } of this.#runs.values()) connection.close(cause);
    this.#firstList = undefined;
    this.#failure = undefined;
    this.surroundings.changed();
  }

  retire(cause: string): void {
    this.#retiring.abort(new Error(cause));
    this.stop(cause);
  }

  /** A failure has been reported by the time that this resolves. */
  async #start(sandbox: AgentSandbox): Promise<void> {
    await this.#run(sandbox).catch(() => {});
  }

  async #run(sandbox: AgentSandbox): Promise<Run> {
    this.#starts++;
    this.surroundings.changed();
    try {
      const run = await this.#open(sandbox).catch((error: unknown) => {
        this.#failed(messageOf(error));
        throw error;
      });
      await run.connection.ready;
      return run;
    } finally {
      this.#starts--;
      this.surroundings.changed();
    }
  }

  async #open(sandbox: AgentSandbox): Promise<Run> {
    const { definition, surroundings } = this;
    const { signal } = this.#retiring;
    const { Connection } = await import('./connection');
    const local = definition.launch.type === 'stdio';
    const place = local
      ? await sandbox.placeCommand((waits) => this.#deadlines.pause(waits), signal)
      : undefined;
    const key = place?.executor ?? 'remote';
    const known = this.#runs.get(key);
    if (known || signal.aborted) place?.leave();
    signal.throwIfAborted();
    if (known) return known;

    this.#failure = undefined;
    const connection = new Connection(definition, { place, way: surroundings.way }, this.#deadlines, {
      listed: (list) => this.list.offer(list, !local || surroundings.isUntouched()),
      warn: (text) => this.#warn(text),
      closed: (failure) => {
        this.#runs.delete(key);
        surroundings.changed();
        this.#deadlines.pause(false);
        if (failure !== undefined) this.#failed([failure, ...(place?.notes() ?? [])].join('\n'));
      },
    });
    this.#runs.set(key, { connection, place });
    return { connection, place };
  }

  #failed(cause: string): void {
    this.#failure = cause;
    this.#warn(cause);
  }

  #warn(text: string): void {
    if (!this.#retiring.signal.aborted)
      this.surroundings.warn(`MCP server "${this.definition.name}": ${text}`);
  }
}
