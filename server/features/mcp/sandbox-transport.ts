import { PassThrough } from 'node:stream';
import { deserializeMessage, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import type { z } from 'zod';
import { resolvePaths } from '@/lib/executor/files';
import { runProgram } from '@/lib/executor/programs';
import { messageOf } from '@/lib/protocol/errors';
import { OutputTail } from '@/server/sandbox/output-tail';
import { SandboxError } from '@/server/sandbox/sandbox';
import type { CommandPlace } from '@/server/tools/tool';
import { markMessage, unmarkNumbers } from './exact-numbers';

export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
const NEWLINE = 10;

type Program = Omit<z.infer<typeof runProgram.input>, 'id'>;

export interface ProgramWatcher {
  /** A line on its standard output that is no message. */
  noise(line: string): void;
  /** `ownFault` is false where Berth ended it, or its sandbox. */
  ended(cause: string, ownFault: boolean): void;
}

/** The SDK's stdio transport would start the program on the server's host. This one starts it in a sandbox. */
export class SandboxTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  readonly stderr = new OutputTail();
  readonly #input = new PassThrough();
  readonly #closing = new AbortController();
  #line: Uint8Array[] = [];
  #lineBytes = 0;

  constructor(
    private readonly place: CommandPlace,
    private readonly program: Program,
    private readonly watcher: ProgramWatcher,
  ) {}

  async start(): Promise<void> {
    const { id, executor, env } = this.place;
    const { signal } = this.#closing;
    // The program's call is passive, so that it lets the sandbox go idle. Such a call cannot start one.
    await executor.call(resolvePaths, { paths: [this.program.cwd] }, { signal });
    const running = executor.call(
      runProgram,
      { ...this.program, id, env: { ...env, ...this.program.env } },
      {
        passive: true,
        signal,
        body: this.#input,
        onBytes: (bytes) => this.#receive(bytes),
        onProgress: ({ stderr }) => this.stderr.write(stderr),
      },
    );
    void running.then(
      ({ exitCode, signal: endedBy = 'a signal', stopped }) => {
        if (stopped) return this.watcher.ended("It was ended with the agent's other processes.", false);
        const cause = exitCode === null ? `It was ended by ${endedBy}.` : `It exited with code ${exitCode}.`;
        this.watcher.ended(this.stderr.after(cause), true);
      },
      (error: unknown) => this.watcher.ended(messageOf(error), !(error instanceof SandboxError)),
    );
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (this.#input.writable) this.#input.write(unmarkNumbers(serializeMessage(message)));
  }

  async close(): Promise<void> {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    this.#input.end();
    this.place.leave();
    this.onclose?.();
  }

  #receive(bytes: Uint8Array): void {
    let rest = bytes;
    for (let end = rest.indexOf(NEWLINE); end >= 0; end = rest.indexOf(NEWLINE)) {
      const line = Buffer.concat([...this.#line, rest.subarray(0, end)]);
      this.#line = [];
      this.#lineBytes = 0;
      rest = rest.subarray(end + 1);
      this.#read(line.toString().trim());
    }
    this.#line.push(rest);
    this.#lineBytes += rest.length;
    if (this.#lineBytes > MAX_MESSAGE_BYTES) throw new Error('It sent a message of over 32 MB.');
  }

  /** Noise that lacks a line break of its own runs into the next message. */
  #read(line: string): void {
    const start = Math.max(line.search(/\{\s*"/), 0);
    const message = line.includes('"jsonrpc"') ? messageIn(line.slice(start)) : undefined;
    const noise = message ? line.slice(0, start) : line;
    if (noise !== '') this.watcher.noise(noise);
    if (message) this.onmessage?.(message);
  }
}

function messageIn(text: string): JSONRPCMessage | undefined {
  try {
    return deserializeMessage(markMessage(text));
  } catch {
    return undefined;
  }
}
