import type Docker from 'dockerode';
import { RUNTIME_FOLDER } from '@/lib/executor/runtime';
import { messageOf } from '@/lib/protocol/errors';
import type { Channel } from '@/server/sandbox/backend';
import { OutputTail } from '@/server/sandbox/output-tail';
import { SandboxError } from '@/server/sandbox/sandbox';
import { eagerStream, writerTo } from '@/server/sandbox/streams';
import { CONFLICT, MISSING, unless } from './engine';
import { readLog } from './logs';
import { LAUNCHER } from './runtime';

/** The engine learns of a container's exit a little after its streams close. */
const EXIT_WAIT_MS = 3000;

/** Runs the relay in a started container. */
export async function openChannel(container: Docker.Container): Promise<Channel> {
  const relayOutput = new OutputTail();
  const socket = await container
    .exec({
      Cmd: [LAUNCHER, `${RUNTIME_FOLDER}/lib/relay.mjs`],
      WorkingDir: '/',
      AttachStdin: true,
      AttachStdout: true,
      AttachStderr: true,
    })
    .then((exec) => exec.start({ hijack: true, stdin: true }))
    .catch(async (error: unknown) => {
      relayOutput.write(messageOf(error));
      throw new SandboxError(await postMortem(container, relayOutput));
    });

  const { stream, receive } = eagerStream(socket);
  container.modem.demuxStream(
    socket,
    writerTo(receive),
    writerTo((chunk) => relayOutput.write(chunk)),
  );
  return { stream, postMortem: (suspected) => postMortem(container, relayOutput, suspected) };
}

async function postMortem(
  container: Docker.Container,
  relayOutput: OutputTail,
  suspected = 'The connection to its container closed.',
): Promise<string> {
  try {
    await container.wait({ abortSignal: AbortSignal.timeout(EXIT_WAIT_MS) }).catch(() => {});
    const state = (await unless([MISSING], container.inspect()))?.State;
    if (!state || state.Status === 'removing') return 'Its container was removed.';
    if (state.Running) return relayOutput.after(suspected);
    const log = new OutputTail();
    // The log is gone if the container is being removed.
    await unless([MISSING, CONFLICT], readLog(container, log, state.StartedAt));
    return log.after(
      `Its container exited with code ${state.ExitCode}${state.OOMKilled ? ', out of memory' : ''}.`,
    );
  } catch (error) {
    return `The Docker engine stopped answering (${messageOf(error)}).`;
  }
}
