// The files that commits change, read in a repository on the server.
import { GitError, gitBytes, gitLines } from '@/server/projects/git';
import { TRANSFER_LIMIT_MS } from '@/server/projects/workspace-script';

export interface FileVersion {
  commit: string;
  path: string;
  /** Its name before, if it was renamed. */
  oldPath?: string;
  change: 'added' | 'modified' | 'deleted';
  /** Absent for a submodule, or a file that is gone. */
  blob?: string;
  /** What it was in each parent that had it. */
  before: string[];
  /** Its mode and id in each parent, and then in the commit. Undefined where it is absent. */
  entries: (string | undefined)[];
}

const DIFF = ['diff-tree', '-r', '-z', '--raw', '--no-abbrev', '--find-renames'];
const CHANGES: Record<string, FileVersion['change']> = { A: 'added', R: 'added', D: 'deleted' };
const ABSENT = '000000';
const NO_BLOB = [ABSENT, '160000'];
export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

/** Git prints a commit, and then for each file a colon for each parent, the modes, the ids, a status and the path. */
function versionsIn(output: Buffer, first: string): FileVersion[] {
  const versions: FileVersion[] = [];
  const fields = output.toString().split('\0').values();
  const next = (): string => fields.next().value ?? '';
  let commit = first;
  for (const record of fields) {
    const parents = record.lastIndexOf(':') + 1;
    if (parents === 0) {
      commit = record;
      continue;
    }
    const words = record.slice(parents).split(' ');
    const blobs = words
      .slice(0, parents + 1)
      .map((mode, at) => (NO_BLOB.includes(mode) ? undefined : words[parents + 1 + at]));
    const entries = words
      .slice(0, parents + 1)
      .map((mode, at) => (mode === ABSENT ? undefined : `${mode} ${words[parents + 1 + at]}`));
    const status = words.at(-1)?.charAt(0) ?? '';
    const oldPath = parents === 1 && status === 'R' ? next() : undefined;
    const blob = blobs.pop();
    const before = blobs.filter((id) => id !== undefined);
    versions.push({
      commit,
      path: next(),
      oldPath,
      change: CHANGES[status] ?? 'modified',
      blob,
      before,
      entries,
    });
  }
  return versions;
}

/** Of a merge, only the files that differ from all of its parents. */
export async function filesOfCommits(folder: string, commits: string[]): Promise<FileVersion[]> {
  const input = commits.map((id) => `${id}\n`).join('');
  const options = { folder, input, timeoutMs: TRANSFER_LIMIT_MS };
  return versionsIn(await gitBytes([...DIFF, '--stdin', '--root', '-c'], options), '');
}

export async function filesBetween(folder: string, from: string, commit: string): Promise<FileVersion[]> {
  return versionsIn(
    await gitBytes([...DIFF, from, commit], { folder, timeoutMs: TRANSFER_LIMIT_MS }),
    commit,
  );
}

/** What `git rev-list` gives for the history of `tips` without that of `others`. */
export function walk(
  folder: string,
  tips: string[],
  others: string[],
  ...options: string[]
): Promise<string[]> {
  const input = [...tips, ...others.map((id) => `^${id}`)].map((line) => `${line}\n`).join('');
  return gitLines(['rev-list', ...options, '--stdin'], { folder, input, timeoutMs: TRANSFER_LIMIT_MS });
}

/** There are several after merges in both directions. The empty tree, if they share no history. */
export async function forkPoints(
  folder: string,
  commit: string,
  bases: string[],
): Promise<[string, ...string[]]> {
  if (bases.length === 0) return [EMPTY_TREE];
  const [point = EMPTY_TREE, ...others] = await gitLines(['merge-base', '--all', commit, ...bases], {
    folder,
  }).catch((error: unknown) => {
    if (error instanceof GitError && error.exitCode === 1) return [];
    throw error;
  });
  return [point, ...others];
}

export async function forkPoint(folder: string, commit: string, bases: string[]): Promise<string> {
  return (await forkPoints(folder, commit, bases))[0];
}
