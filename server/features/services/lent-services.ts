// A project's services beside a sandbox that is no session's, and that runs only once.
import { DOCKER_COMMAND_PORT } from '@/lib/executor/runtime';
import { acceptConnections, openPort } from '@/lib/executor/tunnels';
import { inTrouble } from '@/lib/protocol/services';
import type { Sandbox } from '@/server/sandbox/sandbox';
import { describeService, ServiceSupervisor, type WantedServices } from '@/server/sandbox/service-supervisor';
import { hostNamesOf, type ServiceHost } from '@/server/sandbox/services';
import { answerDocker, type DockerCall } from './docker-command';
import { serveDockerCommand } from './docker-connection';
import { MAX_DOCKER_COMMANDS } from './session-services';

export interface Borrower {
  id: string;
  sandbox: Sandbox;
  /** Ends the watch on them. They go when the sandbox is removed. */
  signal: AbortSignal;
}

export interface LentServices {
  hostNames: string[];
  /** A sentence for each that is not up. It may quote the service's output. */
  troubles: string[];
}

/** Resolves when none is starting, and the sandbox's `docker` command works. */
export async function lendServices(
  host: ServiceHost,
  wanted: WantedServices & Pick<DockerCall, 'files'>,
  { id, sandbox, signal }: Borrower,
): Promise<LentServices> {
  await sandbox.call(openPort, { port: DOCKER_COMMAND_PORT }, { signal });
  signal.throwIfAborted();
  const services = new ServiceSupervisor(host, id, sandbox, wanted);
  signal.addEventListener('abort', () => services.close());

  let commands = 0;
  async function answer(accepted: number): Promise<void> {
    const connection = await sandbox.tunnel(`accepted/${accepted}`).catch(() => undefined);
    if (!connection) return;
    const tooMany = ++commands > MAX_DOCKER_COMMANDS;
    await serveDockerCommand(connection, async (call) => {
      if (tooMany) throw new Error(`At most ${MAX_DOCKER_COMMANDS} docker commands run at a time.`);
      return answerDocker({ ...call, services, files: wanted.files });
    });
    commands--;
  }
  await new Promise((resolve, reject) => {
    const onProgress = ({ connection }: { connection?: number }): void =>
      connection === undefined ? resolve(undefined) : void answer(connection);
    sandbox
      .call(acceptConnections, { port: DOCKER_COMMAND_PORT }, { signal, onProgress })
      .then(resolve, reject);
  });

  const settled = await services.settled(undefined, signal);
  return { hostNames: hostNamesOf(services.specs), troubles: settled.filter(inTrouble).map(describeService) };
}
