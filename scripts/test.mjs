import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from './build/parts.mjs';
import { exitStatus, main, packageProgram, root, say, throwIfInterrupted } from './processes.mjs';
import { installDependencies } from './setup/dependencies.mjs';
import { provideGitea } from './setup/gitea.mjs';
import { needs, provide } from './setup/system-packages.mjs';
import { dockerForTests, withSandboxImage } from './testing/docker-for-tests.mjs';
import { playwrightTally, sum, summaryLine, vitestTally, withExitStatus } from './testing/tally.mjs';

/** @typedef {import('./testing/tally.mjs').Tally} Tally */
/** @typedef {import('./testing/docker-for-tests.mjs').Env} Env */

/** The projects of vitest.config.ts and playwright.config.ts. */
const TIERS = ['quick', 'slow'];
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
  const start = Date.now();
  steps.set(name, await work());
  say(`That took ${Math.round((Date.now() - start) / 1000)} s.`);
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

/**
 * @param {string} tier
 * @param {Env} env
 */
async function vitest(tier, env) {
  const report = join(reports, `vitest-${tier}.json`);
  rmSync(report, { force: true });
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${report}`];
  const status = await exitStatus(packageProgram('vitest'), ['run', '--project', tier, ...reporters], {
    env,
  });
  return counted(status, report, vitestTally);
}

/**
 * @param {string} tier
 * @param {Env} env
 */
async function playwright(tier, env) {
  const report = join(reports, `playwright-${tier}.json`);
  rmSync(report, { force: true });
  const args = ['test', '--project', tier, '--reporter=list,json'];
  const status = await exitStatus(packageProgram('playwright'), args, {
    env: { ...env, PLAYWRIGHT_JSON_OUTPUT_FILE: report },
  });
  return counted(status, report, playwrightTally);
}

async function runSteps() {
  const tiers = process.argv.slice(2);
  if (tiers.length === 0 || tiers.some((tier) => !TIERS.includes(tier)))
    throw new Error('This command runs a whole tier of tests. CONTRIBUTING.md shows how to run one file.');
  await installDependencies();
  const docker = dockerForTests();
  await provide([
    needs.bubblewrap,
    needs.gitLfs,
    needs.sshClient,
    needs.sshServer,
    needs.testTools,
    needs.chromium,
    needs.java,
    needs.nginx,
    needs.imageRegistry,
    ...docker.needs,
  ]);
  if (tiers.includes('slow')) await provideGitea();
  mkdirSync(reports, { recursive: true });

  if (tiers.includes('quick')) {
    await step('lint', () => check('lint'));
    await step('types', () => check('types'));
  }
  await build();
  await withSandboxImage(docker, async (env) => {
    for (const tier of tiers) {
      await step(`the ${tier} unit and API tests`, () => vitest(tier, env));
      await step(`the ${tier} browser tests`, () => playwright(tier, env));
    }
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
