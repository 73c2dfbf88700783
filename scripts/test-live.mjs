import { setTimeout as delay } from 'node:timers/promises';
import { build } from './build/parts.mjs';
import { withLocalModel } from './live/local-model.mjs';
import { exitStatus, main, packageProgram, say, throwIfInterrupted } from './processes.mjs';
import { installDependencies } from './setup/dependencies.mjs';
import { needs, provide } from './setup/system-packages.mjs';
import { dockerForTests, withSandboxImage } from './testing/docker-for-tests.mjs';
import { namedSuites } from './testing/suites.mjs';

const SUITES = { messages: 'over Messages', chat: 'over Chat Completions' };
const PLAYWRIGHT = ['test', '--config', 'e2e/live/playwright.config.ts', '--grep'];

/** @returns {Promise<never>} */
async function untilInterrupted() {
  say('Ctrl-C stops it.');
  for (;;) await delay(200).then(throwIfInterrupted);
}

await main(async () => {
  if (process.argv.slice(2).join() === 'serve') return withLocalModel(untilInterrupted);
  const chosen = namedSuites(SUITES);
  await installDependencies();
  const docker = dockerForTests();
  await provide([needs.chromium, ...docker.needs]);
  await build();
  let status = 1;
  await withSandboxImage(docker, async (dockerEnv) => {
    const args = [...PLAYWRIGHT, chosen.map(([, title]) => title).join('|')];
    status = await withLocalModel((modelEnv) =>
      exitStatus(packageProgram('playwright'), args, { env: { ...dockerEnv, ...modelEnv } }),
    );
  });
  return status;
});
