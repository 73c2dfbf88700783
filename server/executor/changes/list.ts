import { cpSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type ChangeList, type FileChange, MAX_CHANGED_FILES } from '@/lib/protocol/changes';
import { DRAFT_PREFIX } from '@/server/executor/files/save';
import type { OpenBaseline } from './baseline';
import { stampOf } from './entries';

const DIFF =
  'diff --raw --numstat -z --find-renames --no-ext-diff --no-textconv --ignore-submodules=none'.split(' ');
const STATUS: Record<string, FileChange['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

/**
 * Git compares only files that its index names. So untracked ones are named in a copy of the index, which also
 * leaves the real one free for the agent's own git commands.
 */
export async function changesSince({ git, borrowed, tree, leftOut }: OpenBaseline): Promise<ChangeList> {
  const places = await git(['rev-parse', '--git-path', 'index', '--git-path', 'objects']);
  const [index = '', objects = ''] = String(places).split('\n');
  const scratch = mkdtempSync('/tmp/berth-changes-');
  const env = {
    GIT_INDEX_FILE: join(scratch, 'index'),
    GIT_OBJECT_DIRECTORY: scratch,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: [objects, ...borrowed].join(':'),
  };
  try {
    // By the index's own time, git knows which files may have changed in the moment that it was written.
    if (existsSync(index)) cpSync(index, env.GIT_INDEX_FILE, { preserveTimestamps: true });
    // Status 1 means that something was passed over, such as a nested repository without commits.
    await git(['add', '--intent-to-add', '--ignore-errors', '--', '.'], { env, allow: 1 });
    const files = filesIn(String(await git([...DIFF, tree, '--'], { env }))).filter(
      ({ path }) => !leftOut(path),
    );
    return {
      files: files.slice(0, MAX_CHANGED_FILES).map((file) => ({ ...file, stamp: stampOf(file.path) })),
      total: files.length,
    };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Git prints a record of each file's status, and then one of each file's counts. */
function filesIn(output: string): Omit<FileChange, 'stamp'>[] {
  const files = new Map<string, Omit<FileChange, 'stamp'>>();
  const fields = output.split('\0').values();
  const next = (): string => fields.next().value ?? '';
  for (let record = next(); record; record = next()) {
    if (record.startsWith(':')) {
      const status = STATUS[record.charAt(record.lastIndexOf(' ') + 1)] ?? 'modified';
      const oldPath = status === 'renamed' ? next() : undefined;
      const path = next();
      files.set(path, { path, oldPath, status, lines: null });
    } else {
      const [, added, removed, path] = /^(\S+)\t(\S+)\t(.*)$/s.exec(record) ?? [];
      const file = files.get(path || ([next(), next()][1] ?? ''));
      if (file && added !== '-') file.lines = { added: Number(added), removed: Number(removed) };
    }
  }
  return [...files.values()]
    .filter(({ path }) => !basename(path).startsWith(DRAFT_PREFIX))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}
