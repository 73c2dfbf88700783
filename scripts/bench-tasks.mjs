import { build } from './build/parts.mjs';
import { withLocalModel } from './live/local-model.mjs';
import { exitStatus, main } from './processes.mjs';
import { installDependencies } from './setup/dependencies.mjs';
import { needs, provide } from './setup/system-packages.mjs';

await main(async () => {
  await installDependencies();
  await provide([needs.bubblewrap]);
  await build(['server', 'executor']);
  const args = ['--import', 'tsx', 'bench/tasks/compare.ts', ...process.argv.slice(2)];
  return withLocalModel((env) => exitStatus(process.execPath, args, { env }));
});
