import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { installFromCondaForge } from './conda-forge.mjs';
import { isRoot } from './system-packages.mjs';

const VERSION = '1.25.5';

/** The path of the Gitea that tests run. It is installed on first use. */
export async function provideGitea() {
  // Gitea refuses to run as root, and the user that it runs as instead cannot enter root's home.
  const cache = isRoot ? '/var/cache' : join(homedir(), '.cache');
  const prefix = join(process.env.BERTH_TEST_GITEA_DIR || join(cache, 'berth-tests-gitea'), VERSION);
  const program = join(prefix, 'bin', 'gitea');
  if (!existsSync(program)) await installFromCondaForge(prefix, [`gitea=${VERSION}`]);
  return program;
}
