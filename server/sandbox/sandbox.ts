import type { Duplex, Writable } from 'node:stream';
import type { Operation } from '@/lib/executor/operation';
import type { TunnelTarget } from '@/lib/executor/tunnels';
import type { SandboxState } from '@/lib/protocol/sandbox';

export interface CallOptions<Progress> {
  signal?: AbortSignal;
  body?: Uint8Array | AsyncIterable<Uint8Array>;
  onProgress?: (update: Progress) => void;
  /** Throwing from it ends the call with that error. */
  onBytes?: (bytes: Uint8Array) => void;
  /** Also gets the bytes, and the executor waits while it is full. It is not ended. */
  pipeTo?: Writable;
  /** A passive call, such as a file watch, neither starts the sandbox nor keeps it from going idle. */
  passive?: boolean;
}

export interface Executor {
  /** Rejects with an `OperationFailure`, a `SandboxError`, or the signal's reason. */
  call<Input, Output, Progress>(
    operation: Operation<Input, Output, Progress>,
    input: Input,
    options?: CallOptions<Progress>,
  ): Promise<Output>;
}

/** Since when a holder has done nothing but wait for a person, if so. */
export type WaitingSince = () => number | undefined;

/** One session's sandbox. A call starts it if need be, and it stops when idle; its files outlive it. */
export interface Sandbox extends Executor {
  readonly state: SandboxState;
  /** Since when nothing has called or held it, if so. */
  readonly idleSince?: number;
  /** The same object for as long as one connection is open, and nothing between two. */
  readonly link: object | undefined;
  /** Returns the function that unsubscribes. */
  onState(listener: (state: SandboxState) => void): () => void;
  /**
   * Keeps it from stopping until the returned function is called. Does not start it.
   * While every holder waits for a person, it gives its place to a session that queues.
   */
  hold(waitingSince?: WaitingSince): () => void;
  /** A connection into it. Like a passive call, it neither starts the sandbox nor keeps it from going idle. */
  tunnel(target: TunnelTarget): Promise<Duplex>;
  /** Ends all its processes. Calls under way fail with the cause, and the next one starts it again. */
  stop(cause: string): Promise<void>;
}

/** The sandbox could not start, or was lost during a call. The message names the cause. */
export class SandboxError extends Error {}
