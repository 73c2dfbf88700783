import { PassThrough } from 'node:stream';
import { NODE_PATH, RUNTIME_FOLDER } from '@/lib/executor/runtime';
import type { Channel } from '@/server/sandbox/backend';
import { OutputTail } from '@/server/sandbox/output-tail';
import { eagerStream } from '@/server/sandbox/streams';
import { type Cluster, explained } from './cluster';
import { startCommand } from './exec';
import { CONTAINER } from './pod-spec';
import { readPod } from './pods';
import { poll } from './poll';
import { causeOfEnd } from './trouble';

/** The API server learns of a container's exit some seconds after its streams close. */
const EXIT_WAIT_SECONDS = 10;

/** Runs the relay in a running pod. */
export async function openChannel(cluster: Cluster, pod: string, uid: string | undefined): Promise<Channel> {
  const input = new PassThrough();
  const errors = new OutputTail();
  const { stream, receive } = eagerStream(input);
  const relay = [NODE_PATH, `${RUNTIME_FOLDER}/lib/relay.mjs`];
  await startCommand({ cluster, pod, container: CONTAINER }, relay, { input, errors, onOutput: receive });

  async function fate(): Promise<string | undefined> {
    const found = await readPod(cluster, pod);
    return found && found.metadata?.uid === uid ? causeOfEnd(found) : 'Its pod was removed.';
  }

  return {
    stream,
    postMortem: (suspected = 'The connection to its pod closed.') =>
      poll(EXIT_WAIT_SECONDS, fate).then(
        (cause) => cause ?? errors.after(suspected),
        (error: unknown) => explained(cluster, error).message,
      ),
  };
}
