import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from './build/parts.mjs';
import { exitStatus, main, packageProgram, root, say, throwIfInterrupted } from './processes.mjs';
import { installDependencies } from './setup/dependencies.mjs';
import { needs, provide } from './setup/system-packages.mjs';
import { dockerForTests, withSandboxImage } from './testing/docker-for-tests.mjs';
import { playwrightTally, sum, summaryLine, vitestTally, withExitStatus } from './testing/tally.mjs';

/** @typedef {import('./testing/tally.mjs').Tally} Tally */
/** @typedef {import('./testing/docker-for-tests.mjs').Env} Env */

const reports = join(root, '.cache', 'test-reports');

/** @type {Map<string, Tally>} */
const steps = new Map();

/**
 * A failing step does not stop the later ones, so that one run shows everything that is wrong.
 * @param {string} name
 * @param {() => Promise<Tally>} work
 */
async function step(name, work) {
  say(`Running ${name}.`);
  steps.set(name, await work());
  throwIfInterrupted();
}

/** @param {string} script */
async function check(script) {
  return withExitStatus(await exitStatus('npm', ['run', '--silent', script]));
}

/**
 * A runner that wrote no report has failed, whatever its status.
 * @template Report
 * @param {number} status
 * @param {string} path
 * @param {(report: Report) => Tally} count
 */
function counted(status, path, count) {
  return existsSync(path)
    ? withExitStatus(status, count(JSON.parse(readFileSync(path, 'utf8'))))
    : withExitStatus(1);
}

/** @param {Env} env */
async function vitest(env) {
  const report = join(reports, 'vitest.json');
  const args = ['run', '--reporter=default', '--reporter=json', `--outputFile.json=${report}`];
  return counted(await exitStatus(packageProgram('vitest'), args, { env }), report, vitestTally);
}

/** @param {Env} env */
async function playwright(env) {
  const report = join(reports, 'playwright.json');
  const status = await exitStatus(packageProgram('playwright'), ['test', '--reporter=list,json'], {
    env: { ...env, PLAYWRIGHT_JSON_OUTPUT_FILE: report },
  });
  return counted(status, report, playwrightTally);
}

async function runSteps() {
  if (process.argv.length > 2)
    throw new Error('npm test runs everything. CONTRIBUTING.md shows how to run one file.');
  await installDependencies();
  const docker = dockerForTests();
  await provide([
    needs.bubblewrap,
    needs.gitLfs,
    needs.sshClient,
    needs.sshServer,
    needs.testTools,
    needs.chromium,
    needs.nginx,
    ...docker.needs,
  ]);
  rmSync(reports, { recursive: true, force: true });
  mkdirSync(reports, { recursive: true });

  await step('lint', () => check('lint'));
  await step('types', () => check('types'));
  await build();
  await withSandboxImage(docker, async (env) => {
    await step('unit and integration tests', () => vitest(env));
    await step('browser tests', () => playwright(env));
  });
}

await main(async () => {
  await runSteps().catch((/** @type {Error} */ error) => {
    throwIfInterrupted();
    say(error.message);
    steps.set('set-up', withExitStatus(1));
  });
  const failed = [...steps].filter(([, tally]) => tally.failed > 0).map(([name]) => name);
  if (failed.length > 0) say(`Failed: ${failed.join(', ')}.`);
  console.log(summaryLine(sum([...steps.values()])));
  return failed.length > 0 ? 1 : 0;
});
