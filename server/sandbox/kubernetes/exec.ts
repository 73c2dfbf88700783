import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import type { V1Status } from '@kubernetes/client-node';
import { z } from 'zod';
import { orAbort } from '@/server/platform/abort';
import { OutputTail } from '@/server/sandbox/output-tail';
import { SandboxError } from '@/server/sandbox/sandbox';
import { writerTo } from '@/server/sandbox/streams';
import { ANSWER_MS, APPLY_MANIFESTS, type Cluster } from './cluster';

const SCRIPT_MS = 120_000;
const CHUNK_BYTES = 256 * 1024;

export interface Place {
  cluster: Cluster;
  pod: string;
  container: string;
}

interface Streams {
  /** Destroying it hangs up, and it is destroyed when the other end does. */
  input: PassThrough;
  onOutput: (chunk: Buffer) => void;
  /** Gets standard error, and why the command failed. */
  errors: OutputTail;
  onEnd?: (status: V1Status) => void;
}

/** The socket's failures are events, not errors. */
const failure = z.object({ message: z.string() });

export async function startCommand(
  { cluster, pod, container }: Place,
  command: string[],
  { input, onOutput, errors, onEnd }: Streams,
): Promise<void> {
  // The client ends both with the command's status, which late output may follow.
  const stdout = writerTo(onOutput).on('error', () => {});
  const stderr = writerTo((chunk) => errors.write(chunk)).on('error', () => {});
  const opening = cluster.exec
    .exec(cluster.namespace, pod, container, command, stdout, stderr, input, false, (status) => {
      if (status.message) errors.write(status.message);
      onEnd?.(status);
    })
    .then((socket) => {
      socket.on('close', () => input.destroy());
      if (input.destroyed) socket.terminate();
      else input.on('close', () => socket.terminate());
    });
  await orAbort(opening, AbortSignal.timeout(ANSWER_MS)).catch((error: unknown) => {
    input.destroy();
    const cause = failure.safeParse(error).data?.message ?? String(error);
    const remedy = cause.endsWith('403') ? ` Give Berth its role: ${APPLY_MANIFESTS}` : '';
    throw new SandboxError(`Berth could not run a command in the pod ${pod} (${cause}).${remedy}`);
  });
}

/** Gives the end of what a command printed, and throws unless it succeeds. */
export async function runCommand(
  place: Place,
  command: string[],
  signal: AbortSignal,
  body: Buffer = Buffer.alloc(0),
): Promise<string> {
  const input = new PassThrough();
  const output = new OutputTail();
  const errors = new OutputTail();
  let succeeded = false;
  const closed = once(input, 'close');
  const late = setTimeout(() => input.destroy(), SCRIPT_MS);
  try {
    await startCommand(place, command, {
      input,
      errors,
      onOutput: (chunk) => output.write(chunk),
      onEnd({ status }) {
        succeeded = status === 'Success';
        input.destroy();
      },
    });
    for (let at = 0; at < body.length; at += CHUNK_BYTES) input.write(body.subarray(at, at + CHUNK_BYTES));
    await orAbort(closed, signal);
  } finally {
    clearTimeout(late);
    input.destroy();
  }
  if (!succeeded) throw new SandboxError(errors.after(`A command in the pod ${place.pod} did not succeed.`));
  return output.after('');
}

export function shell(script: string): string[] {
  return ['/bin/sh', '-c', script];
}
