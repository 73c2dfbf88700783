// File watchers report late and miss things, so before every check the disk is compared with what a server last saw.
import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { HOME } from '@/lib/executor/operation';
import { type Language, languageOfFile } from '@/lib/protocol/diagnostics';
import { ripgrep } from '@/server/executor/search/ripgrep';

/** For each path that bears on a language's problems, a stamp that changes when it does. */
export type DiskState = Map<string, string>;

const NAMES: Record<Language, string> = {
  typescript: '*.{ts,tsx,mts,cts,js,jsx,mjs,cjs,json}',
  python: '{*.py,*.pyi,pyproject.toml,pyrightconfig.json,pyvenv.cfg}',
};
/** Installed packages are too many to look at, so only the places that an installer changes are. */
export const SKIPPED = '!{node_modules,site-packages,__pycache__,.git,.cache}';
const INSTALL_MARKS = ['', '@types', '.package-lock.json', '.modules.yaml', '.prisma/client/index.d.ts'];

export async function readDiskState(
  root: string,
  language: Language,
  signal: AbortSignal,
): Promise<DiskState> {
  const paths = language === 'python' ? sitePackagesOf(`${HOME}/.local`) : [join(root, 'node_modules')];
  await ripgrep({
    // Generated code is ignored by git, and imported all the same.
    args: ['--files', '--no-ignore', `--glob=${NAMES[language]}`, `--glob=${SKIPPED}`, root],
    separator: '\0',
    signal,
    onRecord(record) {
      const path = record.toString();
      paths.push(path, ...packagesOf(path));
      return true;
    },
  });
  return new Map(paths.map((path) => [path, stampOf(path)]));
}

/** The source files that were edited; nothing if more has changed than a running server can be told. */
export function editsBetween(before: DiskState, after: DiskState): string[] | undefined {
  const changed = [...after.keys()].filter((path) => before.get(path) !== after.get(path));
  const onlyEdits = changed.every((path) => before.has(path) && languageOfFile(path) !== undefined);
  return onlyEdits && before.size === after.size ? changed : undefined;
}

function packagesOf(path: string): string[] {
  const name = basename(path);
  if (name === 'package.json') return INSTALL_MARKS.map((mark) => join(dirname(path), 'node_modules', mark));
  return name === 'pyvenv.cfg' ? sitePackagesOf(dirname(path)) : [];
}

function sitePackagesOf(prefix: string): string[] {
  try {
    return readdirSync(join(prefix, 'lib')).map((python) => join(prefix, 'lib', python, 'site-packages'));
  } catch {
    return [];
  }
}

function stampOf(path: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(path);
    return `${ino}/${size}/${ctimeMs}`;
  } catch {
    return '';
  }
}
