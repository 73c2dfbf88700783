import { createInterface } from 'node:readline';
import pLimit from 'p-limit';
import { OperationFailure } from '@/lib/executor/operation';
import type { CellOutcome } from '@/lib/protocol/cells';
import { Service } from '@/server/executor/processes/service';
import { UNATTENDED } from '@/server/executor/processes/shell';
import { handOver } from '@/server/executor/processes/socket-owner';
import { BRIDGE, type BridgeMessage, bridgeMessage } from './bridge';

const START_LIMIT_MS = 60_000;
/** Short enough for a stopped call to return its output before the server gives up on it. */
const OBEY_MS = 3000;

export interface Cell {
  id: string;
  code: string;
  idleMs?: number;
  interrupt: AbortSignal;
  onStart(): void;
  onText(text: string): void;
  onImage(base64: string): void;
}

export interface CellEnd {
  outcome: CellOutcome;
  newKernel: boolean;
  death?: string;
}

/** One Jupyter kernel, which runs its cells one after another. */
export class Kernel {
  readonly service: Service;
  #listener?: (message: BridgeMessage) => void;
  readonly #ready: Promise<void>;
  readonly #inTurn = pLimit(1);
  #used = false;
  #idle?: NodeJS.Timeout;

  constructor(
    private readonly firstCommand: string,
    root: string,
    env?: Record<string, string>,
  ) {
    // Not started in the workspace, where a file such as json.py would stand in for the bridge's imports.
    this.service = new Service(firstCommand, ['python3', '-c', BRIDGE, root], {
      cwd: '/',
      env: { ...UNATTENDED, ...env },
    });
    createInterface({ input: this.service.child.stdout }).on('line', (line) => {
      const message = parse(line);
      if (message) this.#listener?.(message);
    });
    void this.service.ended.then(() => handOver(firstCommand));
    this.#ready = this.#start();
  }

  run(cell: Cell): Promise<CellEnd> {
    return this.#inTurn(() => this.#run(cell));
  }

  async #start(): Promise<void> {
    const timer = setTimeout(() => void this.service.end('did not answer within a minute'), START_LIMIT_MS);
    const death = await this.#until(({ kind }) => kind === 'ready');
    clearTimeout(timer);
    if (death === undefined) return;
    const message = `The kernel could not be started: it ${death}.\n${this.service.complaint}`;
    throw new OperationFailure('failed', message.trim());
  }

  async #run(cell: Cell): Promise<CellEnd> {
    await this.#ready;
    const { interrupt } = cell;
    interrupt.throwIfAborted();
    clearTimeout(this.#idle);
    const newKernel = !this.#used;
    this.#used = true;
    handOver(this.firstCommand, cell.id);
    cell.onStart();

    let outcome: CellOutcome = 'finished';
    let running = false;
    let timer: NodeJS.Timeout | undefined;
    const stop = (): void => {
      // An idle kernel ignores the signal, so it is sent only once the cell runs.
      if (running) this.service.interrupt();
      timer ??= setTimeout(() => void this.service.end('ignored the interrupt and was ended'), OBEY_MS);
    };
    interrupt.addEventListener('abort', stop);
    this.service.child.stdin.write(`${JSON.stringify(cell.code)}\n`);
    const death = await this.#until((message) => {
      if (message.kind === 'text') cell.onText(message.text);
      if (message.kind === 'image') cell.onImage(message.base64);
      if (message.kind === 'raised') outcome = 'raised';
      if (message.kind === 'running') {
        running = true;
        if (interrupt.aborted) stop();
      }
      return message.kind === 'done';
    });
    interrupt.removeEventListener('abort', stop);
    clearTimeout(timer);
    if (cell.idleMs) this.#idle = setTimeout(() => void this.service.end('was idle'), cell.idleMs);
    if (death !== undefined) return { outcome: 'died', newKernel, death };
    return { outcome: interrupt.aborted ? 'interrupted' : outcome, newKernel };
  }

  /** Passes on messages up to the last one. Gives how the kernel ended, if that came first. */
  #until(isLast: (message: BridgeMessage) => boolean): Promise<string | undefined> {
    return new Promise((resolve) => {
      this.#listener = (message) => {
        if (!isLast(message)) return;
        this.#listener = undefined;
        resolve(undefined);
      };
      void this.service.ended.then(resolve);
    });
  }
}

/** Python's start-up files may print lines of their own. */
function parse(line: string): BridgeMessage | undefined {
  try {
    return bridgeMessage.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
