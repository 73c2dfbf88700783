// The only importer of the SDK's client. It is loaded when the first server starts.
import { stripVTControlCharacters } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SseError } from '@modelcontextprotocol/sdk/client/sse.js';
import {
  StreamableHTTPClientTransport,
  StreamableHTTPError,
} from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { McpError, ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import type { McpToolList } from '@/lib/protocol/mcp';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { cutLine, cutMiddle } from '@/lib/text/cut';
import { orAbort } from '@/server/platform/abort';
import { packageVersion } from '@/server/platform/package-files';
import type { CommandPlace } from '@/server/tools/tool';
import type { Deadlines } from './deadlines';
import { type Definition, withoutSecrets } from './definition';
import { remoteTransport, type Way } from './remote-transport';
import { type CallResult, callResult } from './results';
import { SandboxTransport } from './sandbox-transport';
import { MAX_TOOLS, toolListOf } from './tool-list';

/** Long enough for `npx` to install a server. */
const START_MS = 120_000;
const CALL_MS = 120_000;
const PING_MS = 2000;
const RELIST_MS = 1000;
/** The SDK's own timer cannot pause while a person is asked, so it is only the last resort. */
const LONGEST = { timeout: 3_600_000 };

const toolPage = z.object({ tools: z.array(z.unknown()).catch([]), nextCursor: z.string().nullish() });

interface Watcher {
  listed(list: McpToolList): void;
  /** It goes on all the same. */
  warn(text: string): void;
  /** With the cause, if it failed. */
  closed(failure?: string): void;
}

/** The server no longer knows this client, and did not run the call. */
export class Forgotten extends Error {}

/** One run of a server, from its start to its end. */
export class Connection {
  /** Resolves once it has listed its tools. */
  readonly ready: Promise<void>;
  readonly #client = new Client({ name: 'berth', version: packageVersion() });
  readonly #transport: Transport;
  readonly #closing = new AbortController();
  #started = false;
  #noisy = false;
  #relisting?: NodeJS.Timeout;

  constructor(
    private readonly definition: Definition,
    where: { place?: CommandPlace; way: Way },
    private readonly deadlines: Deadlines,
    private readonly watcher: Watcher,
  ) {
    this.#transport = this.#transportTo(where);
    this.#client.setNotificationHandler(ToolListChangedNotificationSchema, () => this.#listSoon());
    this.ready = this.#start();
  }

  /** Rejects with the cause as a sentence, or with the signal's reason. */
  async call(
    name: string,
    input: Record<string, unknown>,
    signal: AbortSignal,
    show: (text: string) => void,
  ): Promise<CallResult> {
    const { timeoutMs = CALL_MS } = this.definition;
    // The SDK never stops listening to a signal, and would cancel finished calls on a later Stop.
    const cancel = new AbortController();
    const deadline = this.deadlines.start(timeoutMs, () => cancel.abort());
    const onprogress = ({
      progress,
      total,
      message,
    }: {
      progress: number;
      total?: number;
      message?: string;
    }): void => {
      deadline.renew();
      show(
        `${cutLine(message ?? [progress, total].filter((part) => part !== undefined).join(' of '), 200)}\n`,
      );
    };
    try {
      const request = { method: 'tools/call', params: { name, arguments: input } };
      const options = { ...LONGEST, signal: cancel.signal, onprogress };
      const answered = this.#client.request(request, callResult, options);
      return await orAbort(orAbort(answered, this.#closing.signal), signal);
    } catch (error) {
      if (signal.aborted) {
        cancel.abort();
        throw error;
      }
      this.#closing.signal.throwIfAborted();
      if (cancel.signal.aborted) throw await this.#timedOut(name, timeoutMs);
      if (error instanceof McpError)
        return {
          content: [{ type: 'text', text: withoutSecrets(error.message, this.definition) }],
          isError: true,
        };
      if (error instanceof StreamableHTTPError && error.code === 404 && this.#transport.sessionId) {
        this.close('It has forgotten this session.');
        throw new Forgotten('It has forgotten this session.');
      }
      throw this.#fail(explain(error));
    } finally {
      deadline.end();
    }
  }

  /** Calls under way fail with the cause. */
  close(cause: string, failed = false): void {
    if (this.#closing.signal.aborted) return;
    const told = cutMiddle(withoutSecrets(cause, this.definition), 2000);
    this.#closing.abort(new Error(told));
    clearTimeout(this.#relisting);
    void this.#takeLeave(failed).finally(() => this.#transport.close());
    this.watcher.closed(failed ? told : undefined);
  }

  /** Lets a remote server free what it holds for this client. */
  async #takeLeave(failed: boolean): Promise<void> {
    if (failed || !(this.#transport instanceof StreamableHTTPClientTransport)) return;
    await orAbort(this.#transport.terminateSession(), AbortSignal.timeout(PING_MS)).catch(() => {});
  }

  #fail(cause: string): unknown {
    this.close(cause, true);
    return this.#closing.signal.reason;
  }

  #transportTo({ place, way }: { place?: CommandPlace; way: Way }): Transport {
    const { launch, values } = this.definition;
    if (launch.type !== 'stdio') return remoteTransport(launch, values, way, (cause) => this.#fail(cause));
    if (!place) throw new Error('A stdio server needs a place in the sandbox.');
    const program = { command: launch.command, args: launch.args, cwd: WORKSPACE, env: values };
    return new SandboxTransport(place, program, {
      ended: (cause, ownFault) => this.close(cause, ownFault || !this.#started),
      noise: (line) => {
        if (this.#noisy) return;
        this.#noisy = true;
        const shown = cutLine(withoutSecrets(stripVTControlCharacters(line), this.definition), 200);
        this.watcher.warn(`It printed something other than MCP messages, which is ignored: ${shown}`);
      },
    });
  }

  async #start(): Promise<void> {
    const transport = this.#transport;
    const deadline = this.deadlines.start(START_MS, () => {
      const cause = `It did not start within ${START_MS / 1000} seconds.`;
      this.#fail(transport instanceof SandboxTransport ? transport.stderr.after(cause) : cause);
    });
    try {
      await orAbort(this.#client.connect(transport, LONGEST), this.#closing.signal).catch(
        (error: unknown) => {
          const cause = laterRevisionIn(error);
          throw cause ? new Error(`${cause} ${explain(error)}`) : error;
        },
      );
      await this.#list();
      this.#started = true;
    } catch (error) {
      throw this.#fail(explain(error));
    } finally {
      deadline.end();
    }
  }

  async #list(): Promise<void> {
    const tools: unknown[] = [];
    let cursor: string | undefined;
    let more = this.#client.getServerCapabilities()?.tools !== undefined;
    for (let pages = 0; more && pages <= MAX_TOOLS && tools.length <= MAX_TOOLS; pages++) {
      const page = await this.#client.request(
        { method: 'tools/list', params: { cursor } },
        toolPage,
        LONGEST,
      );
      tools.push(...page.tools.slice(0, MAX_TOOLS + 1));
      cursor = page.nextCursor ?? undefined;
      more = Boolean(cursor);
    }
    this.#closing.signal.throwIfAborted();
    this.watcher.listed(toolListOf(this.definition.name, tools, this.#client.getInstructions()));
  }

  /** Servers announce each tool that they add, so a burst is answered once. The next call finds out a dead server. */
  #listSoon(): void {
    this.#relisting ??= setTimeout(() => {
      this.#relisting = undefined;
      this.#list().catch(() => {});
    }, RELIST_MS).unref();
  }

  /** A server that is only slow keeps its state. One that answers nothing is ended. */
  async #timedOut(tool: string, timeoutMs: number): Promise<unknown> {
    const cause = `It did not answer a call to ${tool} within ${timeoutMs / 1000} seconds.`;
    try {
      await this.#client.ping({ timeout: PING_MS });
    } catch {
      return this.#fail(cause);
    }
    this.watcher.warn(cause);
    return new Error(cause);
  }
}

function explain(error: unknown): string {
  const status = error instanceof StreamableHTTPError || error instanceof SseError ? error.code : undefined;
  if (status === 401 || status === 403)
    return `It refused the credentials (HTTP ${status}). Check its headers; Berth does not sign in with OAuth.`;
  if (error instanceof z.core.$ZodError || error instanceof SyntaxError)
    return 'Its answer is not valid MCP.';
  const said = messageOf(error).replace(/^(Streamable HTTP|SSE) error: (Error POSTing to endpoint: )?/, '');
  return status !== undefined && status > 0
    ? `It answered HTTP ${status}. ${cutLine(said, 300)}`.trim()
    : said;
}

// From 2026-07-28 on, MCP has no `initialize` handshake, and the SDK's client cannot do without one.

const FIRST_WITHOUT_HANDSHAKE = '2026-07-28';
/** Unknown method, missing headers, and an unsupported version. Over HTTP the code is in the quoted body. */
const REFUSES_HANDSHAKE = /-(32601|32020|32022)\b|io\.modelcontextprotocol\/|Mcp-Method/i;

/** A sentence, if the handshake's failure points to a server that speaks only a later revision. */
function laterRevisionIn(error: unknown): string | undefined {
  const data = error instanceof Error && 'data' in error ? JSON.stringify(error.data) : '';
  const said = `${messageOf(error)} ${data}`;
  const dates = /version|revision|supported/i.test(said)
    ? (said.match(/\b20\d\d-\d\d-\d\d(?!T)/g) ?? [])
    : [];
  const named = dates.find((date) => date >= FIRST_WITHOUT_HANDSHAKE);
  if (!named && !REFUSES_HANDSHAKE.test(said)) return undefined;
  const cause = named
    ? `It speaks only MCP's revision of ${named}`
    : `It refused the handshake, as a server does that speaks only MCP's revision of ${FIRST_WITHOUT_HANDSHAKE}`;
  return `${cause}, which Berth does not support. Have it serve 2025-11-25 or an earlier one too.`;
}
