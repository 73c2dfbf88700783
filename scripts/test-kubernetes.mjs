import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { build } from './build/parts.mjs';
import { withLock } from './lock.mjs';
import { exitStatus, findProgram, main, packageProgram, root, run, say } from './processes.mjs';
import { installFromCondaForge } from './setup/conda-forge.mjs';
import { installDependencies } from './setup/dependencies.mjs';
import { isRoot, needs, provide } from './setup/system-packages.mjs';
import { dockerForTests } from './testing/docker-for-tests.mjs';
import { namedSuites, runSuites } from './testing/suites.mjs';

const PROGRAMS = [
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'kubelet',
  'kubectl',
];
const PACKAGES = ['etcd', 'kubernetes-server=1.34', 'kubernetes-node=1.34', 'kubernetes-client=1.34'];
const CLUSTER = join(root, 'scripts', 'testing', 'local-kubernetes.sh');

const VITEST = [packageProgram('vitest'), 'run', '--config', 'e2e/kubernetes/vitest.config.ts'];
const SUITES = {
  contract: [...VITEST, 'contract'],
  pods: [...VITEST, 'pods.cluster'],
  network: [...VITEST, 'network.cluster'],
  backup: [...VITEST, 'backup.slow', '-t', '^kubernetes'],
  'main-job': [packageProgram('playwright'), 'test', 'main-job.spec'],
};

const folder = process.env.BERTH_TEST_CLUSTER_DIR || '/var/cache/berth-tests-kubernetes';
const state = join(folder, 'cluster-state');

/** Debian has no package of Kubernetes' servers. */
async function installKubernetes() {
  const prefix = join(folder, 'programs');
  process.env.PATH = [process.env.PATH, '/usr/sbin', join(prefix, 'bin')].join(delimiter);
  if (PROGRAMS.every((program) => findProgram(program))) return;
  await installFromCondaForge(prefix, PACKAGES);
}

/**
 * Only processes in the cluster's network namespace reach it.
 * @param {string[]} command
 * @param {Record<string, string>} [env]
 */
function inCluster(command, env) {
  return exitStatus(CLUSTER, ['run', folder, ...command], { env });
}

/**
 * @param {[string, string[]][]} chosen
 * @param {string} images
 */
async function runTests(chosen, images) {
  say('Starting the cluster.');
  await run(CLUSTER, ['up', folder]);
  await run(CLUSTER, ['import', folder, images]);
  const install = 'kubectl apply -k docker/kubernetes && sh docker/kubernetes/kubeconfig.sh > "$0"';
  if ((await inCluster(['sh', '-c', install, join(state, 'berth.kubeconfig')])) !== 0)
    throw new Error('The manifests could not be applied.');

  const env = { BERTH_TEST_CLUSTER: folder, NODE_ENV: 'test' };
  return runSuites(chosen, async (command) => (await inCluster(command, env)) === 0);
}

await main(async () => {
  const chosen = namedSuites(SUITES);
  if (!isRoot || !existsSync('/sys/fs/cgroup/memory'))
    throw new Error('The local cluster needs root, on Linux with cgroup v1.');
  await installDependencies();
  const docker = dockerForTests();
  await provide([needs.clusterTools, needs.testTools, needs.chromium, needs.imageRegistry, ...docker.needs]);
  mkdirSync(folder, { recursive: true });

  return withLock(join(folder, 'lock'), async () => {
    await installKubernetes();
    await build();
    const images = join(folder, 'images.tar');
    try {
      say('Preparing the sandbox image. The first time takes a few minutes.');
      await docker.use((env) =>
        run(process.execPath, ['--import', 'tsx', 'e2e/kubernetes/save-images.ts', images], { env }),
      );
      return await runTests(chosen, images);
    } finally {
      say(`Taking the cluster down. Its logs stay in ${join(folder, 'cluster-logs')}.`);
      // Not with `run`, which starts nothing after Ctrl-C.
      spawnSync(CLUSTER, ['down', folder], { stdio: 'inherit' });
      rmSync(images, { force: true });
    }
  });
});
