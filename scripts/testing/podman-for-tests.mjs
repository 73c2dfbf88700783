import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { withLock } from '../lock.mjs';
import { say, throwIfInterrupted } from '../processes.mjs';
import { isRoot, needs } from '../setup/system-packages.mjs';

/**
 * A Podman of the tests' own, behind its Docker socket. Its images stay for the next run.
 * @param {string} folder Must be short: it holds unix sockets.
 * @returns {import('./docker-for-tests.mjs').DockerForTests}
 */
export function podmanForTests(folder) {
  if (!isRoot) throw new Error('The tests start Podman as root.');
  mkdirSync(folder, { recursive: true, mode: 0o711 });
  const socket = join(folder, 'podman.sock');

  return {
    needs: [needs.podman, needs.mmdebstrap],
    use: (work) =>
      withLock(join(folder, 'lock'), async () => {
        say(`Starting Podman in ${folder}.`);
        rmSync(socket, { force: true });
        // Detached, so that Ctrl-C ends the tests before their engine.
        const service = spawn('podman', ['system', 'service', '--time=0', `unix://${socket}`], {
          env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin`, ...configure(folder) },
          detached: true,
          stdio: ['ignore', 'ignore', 'inherit'],
        });
        const exited = once(service, 'exit');
        try {
          while (!existsSync(socket)) {
            throwIfInterrupted();
            if (service.exitCode !== null) throw new Error('Podman did not start. Its output says why.');
            await delay(100);
          }
          const plain = { DOCKER_TLS_VERIFY: undefined, DOCKER_CERT_PATH: undefined };
          await work({ DOCKER_HOST: `unix://${socket}`, ...plain, BERTH_BASE_IMAGE: 'debian-packages' });
        } finally {
          service.kill();
          await exited;
        }
      }),
  };
}

/**
 * For a machine that may itself be a container: no systemd, mixed cgroups, and limits that root cannot raise.
 * @param {string} folder
 */
function configure(folder) {
  const files = {
    CONTAINERS_CONF: join(folder, 'containers.conf'),
    CONTAINERS_STORAGE_CONF: join(folder, 'storage.conf'),
  };
  writeFileSync(
    files.CONTAINERS_CONF,
    `[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
tmp_dir = "${folder}/tmp"
`,
  );
  writeFileSync(
    files.CONTAINERS_STORAGE_CONF,
    `[storage]
driver = "overlay"
graphroot = "${folder}/data"
runroot = "${folder}/run"
`,
  );
  return files;
}
