// One agent's Chromium, in the scope that the agent has. It ends with the agent's other processes, and with the sandbox.
import { PassThrough } from 'node:stream';
import {
  type BrowserOrder,
  type BrowserReply,
  browserReply,
  type BrowserSetup,
  type BrowserStep,
} from '@/lib/executor/browser';
import { resolvePaths } from '@/lib/executor/files';
import { SCRATCH } from '@/lib/executor/operation';
import { handProgramOver, runProgram } from '@/lib/executor/programs';
import { NODE_PATH } from '@/lib/executor/runtime';
import { messageOf } from '@/lib/protocol/errors';
import { orAbort } from '@/server/platform/abort';
import { OutputTail } from '@/server/sandbox/output-tail';
import { readProgram } from '@/server/sandbox/runtime-files';
import { Countdown } from '@/server/tools/countdown';
import { type CommandPlace, type ToolContext, ToolFailure } from '@/server/tools/tool';

/** Long enough for a development server to compile a page. */
const LIMIT_SECONDS = 60;
/** Chromium takes a few hundred megabytes of the sandbox's memory. */
const IDLE_MINUTES = 15;
const MAX_REPLY_BYTES = 32 * 1024 ** 2;
/** Its input is the program, and then the orders. */
const BOOT = `file=$(mktemp ${SCRATCH}/berth-browser-XXXXXX.mjs) && head -c "$1" >"$file" && exec -a berth-browser ${NODE_PATH} "$file" "$2"`;

/** Gives the path of the Chromium that Berth brings into sandboxes, if it does. */
export type FindChromium = (report: (step: string) => void) => Promise<string | undefined>;

export class AgentBrowser {
  #driver?: Driver;
  #idle?: NodeJS.Timeout;

  constructor(private readonly findChromium: FindChromium) {}

  async take(step: BrowserStep, context: ToolContext): Promise<{ reply: BrowserReply; notes: string[] }> {
    const { sandbox, signal } = context;
    const awaited = step.action === 'open' ? step.url : 'The page';
    const limit = new Countdown(LIMIT_SECONDS * 1000, () =>
      this.close(`${awaited} gave no answer in ${LIMIT_SECONDS} seconds, so the browser was closed.`),
    );
    let running = false;
    const onWait = (asking: boolean): void => {
      if (!running) return;
      this.#driver?.send({ asking });
      if (asking) limit.pause();
      else limit.run();
    };
    const stop = (): void => this.close('The browser was closed by Stop.');
    const place = await sandbox.placeCommand(onWait, signal);
    const release = sandbox.hold();
    clearTimeout(this.#idle);
    signal.addEventListener('abort', stop);
    try {
      const driver = await this.#driverFor(step, place, context);
      running = true;
      onWait(false);
      const reply = await orAbort(driver.take(step), signal);
      const walledIn = reply.failure?.includes('net::') && !place.env?.HTTPS_PROXY;
      const advice =
        'While you are read-only, you have no network, and reach only servers that you start now.';
      return { reply, notes: [...place.notes(), ...(walledIn ? [advice] : [])] };
    } finally {
      running = false;
      limit.pause();
      signal.removeEventListener('abort', stop);
      place.leave();
      release();
      const unused = `The browser was closed after ${IDLE_MINUTES} minutes without use.`;
      this.#idle = setTimeout(() => this.close(unused), IDLE_MINUTES * 60_000).unref();
    }
  }

  close(cause: string): void {
    clearTimeout(this.#idle);
    this.#driver?.end(cause);
  }

  async #driverFor(step: BrowserStep, place: CommandPlace, { signal, show }: ToolContext): Promise<Driver> {
    const { executor } = place;
    if (this.#driver?.place.executor !== executor)
      this.close('The browser was closed when your access to the workspace changed.');
    const known = this.#driver;
    if (known && !known.ending) {
      await executor.call(handProgramOver, { id: known.place.id, to: place.id }, { signal });
      if (!known.ending) return known;
    }
    if (step.action !== 'open')
      throw new ToolFailure(`No page is open. Open one first. ${known?.ending ?? ''}`.trim());
    // The program's call is passive, so that it lets the sandbox go idle. Such a call cannot start one.
    await executor.call(resolvePaths, { paths: ['/'] }, { signal });
    const chromium = await orAbort(
      this.findChromium((text) => show(`${text}\n`)),
      signal,
    );
    const program = await readProgram('browser.mjs');
    signal.throwIfAborted();
    return (this.#driver = new Driver(place, program, chromium));
  }
}

/** The program that drives Chromium. Of the place's variables it gets only the way to the proxy, and no secrets. */
class Driver {
  /** Why it has ended. */
  ending?: string;
  readonly #input = new PassThrough();
  readonly #closing = new AbortController();
  #onReply?: (reply: BrowserReply) => void;

  constructor(
    readonly place: CommandPlace,
    program: Buffer,
    chromium: string | undefined,
  ) {
    const { HTTPS_PROXY: url, NO_PROXY = '', SSL_CERT_FILE } = place.env ?? {};
    const setup: BrowserSetup = url
      ? { chromium, proxy: { url, bypass: NO_PROXY.split(',') }, authorities: SSL_CERT_FILE }
      : { chromium };
    const args = ['--norc', '-c', BOOT, 'bash', `${program.length}`, JSON.stringify(setup)];
    const stderr = new OutputTail();
    let chunks: Uint8Array[] = [];
    let size = 0;
    this.#input.write(program);
    place.executor
      .call(
        runProgram,
        { id: place.id, command: 'bash', args, cwd: '/' },
        {
          passive: true,
          signal: this.#closing.signal,
          body: this.#input,
          onProgress: (update) => stderr.write(update.stderr),
          onBytes: (bytes) => {
            chunks.push(bytes);
            if ((size += bytes.length) > MAX_REPLY_BYTES) throw new Error('Its answer was over 32 MB.');
            if (bytes.at(-1) !== 0x0a) return;
            this.#onReply?.(browserReply.parse(JSON.parse(Buffer.concat(chunks).toString())));
            [chunks, size] = [[], 0];
          },
        },
      )
      .then(
        ({ stopped, signal }) =>
          stopped
            ? this.end('The browser was closed with your other processes.')
            : this.end(
                stderr.after(signal ? `The browser was ended by ${signal}.` : 'The browser has ended.'),
              ),
        (error: unknown) => this.end(`The browser has ended. ${messageOf(error)}`),
      );
  }

  send(order: BrowserOrder): void {
    if (!this.ending) this.#input.write(`${JSON.stringify(order)}\n`);
  }

  take(step: BrowserStep): Promise<BrowserReply> {
    this.send({ step });
    return orAbort(new Promise((resolve) => (this.#onReply = resolve)), this.#closing.signal);
  }

  end(cause: string): void {
    this.ending ??= cause;
    this.#closing.abort(new ToolFailure(cause));
    this.#input.end();
  }
}
