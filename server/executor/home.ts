import { accessSync, constants, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { HOME, OUTPUT_FOLDER, SCRATCH_OUTPUT_FOLDER } from '@/lib/executor/operation';
import { COREPACK_FOLDER } from '@/lib/executor/shell-settings';
import { IMAGE_PATH } from './processes/service';

// The home folder and the workspace are two mounts, so pnpm would put its store inside the repository.
// pnpm 10 takes this from the environment only under a name that makes npm print a warning.
const PNPM_SETTINGS = `${HOME}/.config/pnpm/rc`;

/** Gives the home folder what environment variables cannot carry. */
export function furnishHome(): void {
  if (!isHomeWritable()) return;
  try {
    if (!existsSync(PNPM_SETTINGS)) {
      mkdirSync(dirname(PNPM_SETTINGS), { recursive: true });
      writeFileSync(PNPM_SETTINGS, `store-dir=${HOME}/.local/share/pnpm/store\n`);
    }
    linkCorepack();
  } catch (error) {
    // A full or read-only disk must not keep the sandbox from starting.
    console.error(`Could not prepare ${HOME}: ${String(error)}`);
  }
}

/** At each start, since the image may be another. */
function linkCorepack(): void {
  const link = join(COREPACK_FOLDER, 'corepack');
  const corepack = IMAGE_PATH.split(':')
    .map((folder) => join(folder, 'corepack'))
    .find((path) => existsSync(path));
  if (existsSync(link) || !corepack) return;
  mkdirSync(COREPACK_FOLDER, { recursive: true });
  rmSync(link, { force: true });
  symlinkSync(corepack, link);
}

/** Where the full text of a cut result goes. The read-only scope has only its scratch space. */
export function outputFolder(): string {
  return isHomeWritable() ? OUTPUT_FOLDER : SCRATCH_OUTPUT_FOLDER;
}

function isHomeWritable(): boolean {
  try {
    accessSync(HOME, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
