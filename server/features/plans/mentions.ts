import { posix } from 'node:path';
import type { ChangedFile, ChangedFiles } from '@/lib/protocol/plans';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { coveredBy } from '@/lib/text/plan-paths';
import { changedFiles } from '@/server/projects/changed-files';
import type { Executor } from '@/server/sandbox/sandbox';

const PATH_CHARACTER = String.raw`[\p{L}\p{M}\p{N}_./@+~-]`;
/** A word that runs into a bracket is the start of a path such as `app/[id]/page.tsx`, and no folder. */
const WORD = new RegExp(String.raw`${PATH_CHARACTER}+(?:(?<=/)[[(])?`, 'gu');
const PLAIN_PATH = new RegExp(`^${PATH_CHARACTER}+$`, 'u');
const ROOT = new RegExp(String.raw`^(${WORKSPACE}/|\./)`);

/** `src/a/b.ts` gives `b.ts`, `a/b.ts` and itself. */
function endsOf(path: string): string[] {
  const parts = path.split('/');
  return parts.map((_part, index) => parts.slice(index).join('/'));
}

function foldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === '.' || folder === '/' ? [] : [folder, ...foldersAbove(folder)];
}

/**
 * Says how a plan names a path. The end of a path, such as a bare file name, counts only if it fits no other
 * of the repository's files; a folder counts if it is written with a slash.
 */
export function mentionsIn(
  plan: string,
  repository: Iterable<string>,
): (path: string) => ChangedFile['named'] {
  const words = new Set(plan.match(WORD)?.map((word) => word.replace(ROOT, '').replace(/(?<!\.)\.+$/, '')));
  const fits = new Map<string, number>();
  for (const path of repository) {
    for (const end of endsOf(path)) if (words.has(end)) fits.set(end, (fits.get(end) ?? 0) + 1);
  }
  return (path) => {
    if (PLAIN_PATH.test(path) ? words.has(path) : plan.includes(path)) return 'file';
    // A file called `test` or `build` is not named by that word in a sentence.
    if (endsOf(path).some((end) => /[./]/.test(end) && fits.get(end) === 1)) return 'file';
    const named = (folder: string): boolean =>
      words.has(`${folder}/`) || (folder.includes('/') && words.has(folder));
    return foldersAbove(path).some(named) ? 'folder' : 'no';
  };
}

const MAX_FILES = 1000;
const ORDER: ChangedFile['named'][] = ['no', 'folder', 'file'];

/** The files that a session has changed, and whether its plan covers and names each. */
export async function changedFilesOf(
  sandbox: Executor,
  baseCommit: string | null,
  plan: string,
  paths: string[] | undefined,
): Promise<ChangedFiles> {
  const { changes, tracked } = await changedFiles(sandbox, baseCommit);
  const named = mentionsIn(plan, new Set([...tracked, ...changes.keys()]));
  const covers = coveredBy(paths ?? ['**']);
  const rank = ({ outside, named: how }: ChangedFile): number => (outside ? -1 : ORDER.indexOf(how));
  const files = [...changes]
    .map(([path, change]) => ({ path, change, named: named(path), outside: !covers(path) || undefined }))
    .sort((a, b) => rank(a) - rank(b) || (a.path < b.path ? -1 : 1));
  return { files: files.slice(0, MAX_FILES), total: files.length };
}
