import { type ClientHttp2Session, type ClientHttp2Stream, constants } from 'node:http2';
import { CALL_PATH } from '@/lib/executor/frames';

const MAX_IDLE = 4;

/** The stream closed before the call had an outcome. */
export class Unanswered extends Error {}

interface Caller {
  onData(chunk: Buffer): void;
  /** A stream also ends when the executor dies, so this is never a success. */
  onEnd(): void;
}

/** A connection's streams for calls. Opening one costs both ends more than a quick call does, so they are used again. */
export class CallStreams {
  readonly #idle = new Set<ClientHttp2Stream>();
  readonly #callers = new Map<ClientHttp2Stream, Caller>();

  constructor(private readonly session: ClientHttp2Session) {}

  /** The caller has it until it is given back, is cancelled or ends. */
  take(caller: Caller): ClientHttp2Stream {
    if (this.session.closed || this.session.destroyed) throw new Unanswered();
    const [stream = this.#open()] = this.#idle;
    this.#idle.delete(stream);
    this.#callers.set(stream, caller);
    return stream;
  }

  /** After a whole request and a whole reply. */
  giveBack(stream: ClientHttp2Stream): void {
    if (!this.#callers.delete(stream)) return;
    const reusable = this.#idle.size < MAX_IDLE && !stream.isPaused() && !stream.closed;
    if (reusable) this.#idle.add(stream);
    // Resetting each would trip HTTP/2's guard against reset floods. A paused stream never closes.
    else stream.end().resume();
  }

  cancel(stream: ClientHttp2Stream): void {
    this.#forget(stream);
    stream.resume().close(constants.NGHTTP2_CANCEL);
  }

  #open(): ClientHttp2Stream {
    const stream = this.session.request({ ':method': 'POST', ':path': CALL_PATH });
    stream.on('data', (chunk: Buffer) => {
      const caller = this.#callers.get(stream);
      if (caller) caller.onData(chunk);
      else this.cancel(stream);
    });
    for (const event of ['end', 'error', 'close']) {
      stream.on(event, () => {
        this.#callers.get(stream)?.onEnd();
        this.#forget(stream);
        stream.end();
      });
    }
    return stream;
  }

  #forget(stream: ClientHttp2Stream): void {
    this.#idle.delete(stream);
    this.#callers.delete(stream);
  }
}
