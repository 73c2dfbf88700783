// The fault tests at full length. `npm run test:all` runs the same files, shortened.
import { parseArgs } from 'node:util';
import { exitStatus, main, packageProgram, say } from './processes.mjs';
import { installDependencies } from './setup/dependencies.mjs';
import { needs, provide } from './setup/system-packages.mjs';
import { withSandboxImage, dockerForTests } from './testing/docker-for-tests.mjs';

const FILES = ['e2e/chaos', 'e2e/api/recovery', 'e2e/api/model-faults', 'server/sandbox/connection'];

await main(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      seed: { type: 'string', default: '1' },
      kills: { type: 'string', default: '200' },
      operations: { type: 'string', default: '2000' },
      backend: { type: 'string', default: 'docker' },
    },
  });
  const { seed, kills, operations, backend } = values;
  if (![seed, kills, operations].every((number) => /^[1-9]\d{0,8}$/.test(number)))
    throw new Error('--seed, --kills and --operations take a whole number above 0.');
  if (!['docker', 'bubblewrap'].includes(backend)) throw new Error('--backend is docker or bubblewrap.');

  await installDependencies();
  const docker = dockerForTests();
  await provide([needs.bubblewrap, needs.testTools, ...docker.needs]);
  const files = positionals.length > 0 ? positionals.map((name) => `e2e/chaos/${name}`) : FILES;
  let status = 1;
  await withSandboxImage(docker, async (env) => {
    say(`Running the fault tests with seed ${seed}.`);
    status = await exitStatus(packageProgram('vitest'), ['run', '--reporter=verbose', ...files], {
      env: {
        ...env,
        BERTH_CHAOS: JSON.stringify({
          seed: Number(seed),
          kills: Number(kills),
          operations: Number(operations),
          backend,
        }),
      },
    });
  });
  return status;
});
