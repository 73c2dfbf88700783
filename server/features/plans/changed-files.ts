import type { ChangedFile, ChangedFiles } from '@/lib/protocol/plans';
import { changedFiles } from '@/server/projects/changed-files';
import type { Executor } from '@/server/sandbox/sandbox';
import { mentionsIn } from './mentions';

const MAX_FILES = 1000;
const ORDER: ChangedFile['named'][] = ['no', 'folder', 'file'];

/** The files that a session has changed, and whether its plan names each. */
export async function changedFilesOf(
  sandbox: Executor,
  baseCommit: string | null,
  plan: string,
): Promise<ChangedFiles> {
  const { changes, tracked } = await changedFiles(sandbox, baseCommit);
  const named = mentionsIn(plan, new Set([...tracked, ...changes.keys()]));
  const files = [...changes]
    .map(([path, change]) => ({ path, change, named: named(path) }))
    .sort((a, b) => ORDER.indexOf(a.named) - ORDER.indexOf(b.named) || (a.path < b.path ? -1 : 1));
  return { files: files.slice(0, MAX_FILES), total: files.length };
}
