// Tests of the ways to install and host Berth. They take minutes each, so `npm test` leaves them out.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from './build/parts.mjs';
import { main, outputOf, packageProgram, root, run } from './processes.mjs';
import { installDependencies } from './setup/dependencies.mjs';
import { needs, provide } from './setup/system-packages.mjs';
import { withComposeProject } from './testing/compose-project.mjs';
import { dockerForTests, withSandboxImage } from './testing/docker-for-tests.mjs';
import { podmanForTests } from './testing/podman-for-tests.mjs';
import { namedSuites, runSuites } from './testing/suites.mjs';

/** @typedef {import('./testing/docker-for-tests.mjs').Env} Env */

const cache = process.env.BERTH_TEST_SHIPPING_DIR || '/var/cache/berth-tests-shipping';
const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const ON_DOCKER = ['--grep', 'on docker'];

/** Each gets an empty folder outside the checkout. */
const SUITES = {
  /** @param {string} scratch */
  async tarball(scratch) {
    await run('npm', ['pack', '--loglevel=warn', '--pack-destination', scratch]);
    await installAndRun(scratch, [`./${readdirSync(scratch)[0]}`]);
  },

  /** @param {string} scratch */
  async git(scratch) {
    await installAndRun(scratch, ['--install-links', `git+${pathToFileURL(snapshot(scratch)).href}`]);
  },

  /** @param {string} scratch */
  async compose(scratch) {
    await provide([needs.dockerClient, needs.caddy]);
    await onDocker((docker) =>
      withComposeProject({ checkout: snapshot(scratch), cache, docker }, async (env) => {
        await playwright(['main-job.spec', ...ON_DOCKER], env);
        await vitest(['--config', 'e2e/shipping/vitest.config.ts'], env);
      }),
    );
  },

  async caddy() {
    await provide([needs.caddy, needs.bubblewrap]);
    await playwright(['proxy.spec'], { BERTH_TEST_PROXY: 'caddy' });
  },

  async podman() {
    const podman = podmanForTests(join(cache, 'podman'));
    await provide(podman.needs);
    await withSandboxImage(podman, async (env) => {
      await vitest(['contract.test', '--testNamePattern', '^docker'], env);
      await playwright(['main-job.spec', ...ON_DOCKER], env);
    });
  },
};

/** @type {(args: string[], env: Env) => Promise<void>} */
const playwright = (args, env) => run(packageProgram('playwright'), ['test', ...args], { env });
/** @type {(args: string[], env: Env) => Promise<void>} */
const vitest = (args, env) => run(packageProgram('vitest'), ['run', ...args], { env });

/** @param {(env: Env) => Promise<void>} work */
async function onDocker(work) {
  const docker = dockerForTests();
  await provide(docker.needs);
  await withSandboxImage(docker, work);
}

/**
 * A repository of the checkout as it is now, with changes that are not committed and without ignored files.
 * @param {string} scratch
 */
function snapshot(scratch) {
  const copy = join(scratch, 'berth');
  const listed = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: root,
  });
  for (const path of listed.toString().split('\0'))
    if (path && existsSync(join(root, path))) cpSync(join(root, path), join(copy, path));
  const author = ['-c', 'user.name=Berth', '-c', 'user.email=berth@example.com'];
  const env = { PATH: process.env.PATH };
  for (const args of [['init'], ['add', '--all'], [...author, 'commit', '--message=Snapshot']])
    execFileSync('git', args, { cwd: copy, env, stdio: 'ignore' });
  return copy;
}

/**
 * Offers the checkout's SQLite to its installer as a ready build, which spares minutes of compiling.
 * The server image still compiles it.
 * @param {string} folder
 */
async function readySqlite(folder) {
  const sqlite = join(root, 'node_modules', 'better-sqlite3');
  const { platform, arch, versions } = process;
  const name = `better-sqlite3-v${manifest.dependencies['better-sqlite3']}-node-v${versions.modules}-${platform}-${arch}`;
  await run('tar', [
    '-czf',
    join(folder, `${name}.tar.gz`),
    '-C',
    sqlite,
    'build/Release/better_sqlite3.node',
  ]);
  return { npm_config_better_sqlite3_local_prebuilds: folder };
}

/**
 * Installs as docs/deploying.md does, and has that `berth` do the main job on both back ends.
 * @param {string} scratch
 * @param {string[]} source
 */
async function installAndRun(scratch, source) {
  await provide([needs.bubblewrap]);
  const prefix = join(scratch, 'prefix');
  await run('npm', ['install', '--global', '--prefix', prefix, '--allow-scripts=better-sqlite3', ...source], {
    cwd: scratch,
    env: await readySqlite(scratch),
  });
  const berth = join(prefix, 'bin', 'berth');
  const { name, version } = manifest;
  if (outputOf(berth, ['--version'], scratch) !== version)
    throw new Error(`${berth} does not give its version.`);
  if (!outputOf(berth, ['--help'], scratch)?.includes('serve')) throw new Error(`${berth} gives no help.`);
  if (!existsSync(join(prefix, 'lib', 'node_modules', name, 'dist', 'THIRD-PARTY-NOTICES.txt')))
    throw new Error("The package lacks other people's licences.");
  await onDocker((env) => playwright(['main-job.spec'], { ...env, BERTH_TEST_COMMAND: berth }));
}

await main(async () => {
  const chosen = namedSuites(SUITES);
  await installDependencies();
  await provide([needs.testTools, needs.chromium]);
  await build();
  return runSuites(chosen, async (suite) => {
    const scratch = mkdtempSync(join(tmpdir(), 'berth-shipping-'));
    await suite(scratch).finally(() => rmSync(scratch, { recursive: true, force: true }));
  });
});
