import type { ZodType } from 'zod';
import { type ClientFrame, HEARTBEAT_MS } from '@/lib/protocol/frames';

const SILENCE_LIMIT_MS = HEARTBEAT_MS * 2.5;
/** A hidden tab gets no animation frames, and must not pile up frames until it is shown. */
const HIDDEN_FLUSH_MS = 250;
const CLOSE_ABNORMAL = 1006;

type SocketHandlers<Frame> = {
  onOpen?(): void;
  onFrames(frames: Frame[]): void;
  onLost(code: number): void;
};

/** One connection to a stream of the server's. It hands over frames in batches, and reports its loss once. */
export class FrameSocket<Frame, Sent = ClientFrame> {
  readonly #socket: WebSocket;
  readonly #schema: ZodType<Frame>;
  readonly #handlers: SocketHandlers<Frame>;
  readonly #listening = new AbortController();
  #batch: Frame[] = [];
  #animationFrame = 0;
  #flushTimer: ReturnType<typeof setTimeout> | undefined;
  #silenceTimer: ReturnType<typeof setTimeout> | undefined;

  /** `path` comes from `apiUrl`. */
  constructor(path: string, schema: ZodType<Frame>, handlers: SocketHandlers<Frame>) {
    const { signal } = this.#listening;
    this.#schema = schema;
    this.#handlers = handlers;
    this.#socket = new WebSocket(location.origin.replace(/^http/, 'ws') + path);
    this.#socket.addEventListener('open', () => handlers.onOpen?.(), { signal });
    this.#socket.addEventListener('message', ({ data }) => this.#receive(data), { signal });
    this.#socket.addEventListener('close', ({ code }) => this.#lose(code), { signal });
    this.#expectFrame();
  }

  send(frame: Sent): void {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(frame));
  }

  close(): void {
    this.#listening.abort();
    clearTimeout(this.#silenceTimer);
    this.#cancelFlush();
    this.#socket.close();
  }

  #receive(data: unknown): void {
    this.#expectFrame();
    const frame = parseFrame(this.#schema, data);
    if (!frame || this.#batch.push(frame) > 1) return;
    this.#animationFrame = requestAnimationFrame(() => this.#flush());
    this.#flushTimer = setTimeout(() => this.#flush(), HIDDEN_FLUSH_MS);
  }

  #flush(): void {
    this.#cancelFlush();
    const frames = this.#batch;
    this.#batch = [];
    if (frames.length > 0) this.#handlers.onFrames(frames);
  }

  #cancelFlush(): void {
    cancelAnimationFrame(this.#animationFrame);
    clearTimeout(this.#flushTimer);
  }

  /** A connection that died without a goodbye stays open for minutes; missing heartbeats give it away. */
  #expectFrame(): void {
    clearTimeout(this.#silenceTimer);
    this.#silenceTimer = setTimeout(() => this.#lose(CLOSE_ABNORMAL), SILENCE_LIMIT_MS);
  }

  #lose(code: number): void {
    this.#flush();
    this.close();
    this.#handlers.onLost(code);
  }
}

/**
 * Hands over a socket's frames for as long as the page lives; signing out loads a new one. A `request` comes before
 * each attempt, because a browser never says why a socket was refused.
 */
export async function stayConnected<Frame>(
  path: string,
  schema: ZodType<Frame>,
  request: () => Promise<unknown>,
  onFrame: (frame: Frame) => void,
): Promise<void> {
  const forever = new AbortController().signal;
  for (let failures = 0; ; failures++) {
    const onFrames = (frames: Frame[]): void => {
      failures = 0;
      frames.forEach(onFrame);
    };
    await request().then(
      () => new Promise((onLost) => new FrameSocket(path, schema, { onFrames, onLost })),
      () => undefined,
    );
    await backOff(failures, forever);
  }
}

export function parseFrame<Frame>(schema: ZodType<Frame>, data: unknown): Frame | undefined {
  try {
    return schema.parse(JSON.parse(String(data)));
  } catch {
    return undefined;
  }
}

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 8000;

/** Waits before another attempt. It ends early when aborted, or when the network or the person comes back. */
export function backOff(failures: number, signal: AbortSignal): Promise<void> {
  const delay = Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** failures);
  return new Promise((resolve) => {
    if (signal.aborted) return resolve();
    const waiting = new AbortController();
    const end = (): void => {
      clearTimeout(timer);
      waiting.abort();
      resolve();
    };
    // The jitter keeps a team's tabs from all returning to a restarted server at once.
    const timer = setTimeout(end, delay * (0.5 + Math.random() / 2));
    signal.addEventListener('abort', end, { signal: waiting.signal });
    window.addEventListener('online', end, { signal: waiting.signal });
    window.addEventListener('focus', end, { signal: waiting.signal });
  });
}
