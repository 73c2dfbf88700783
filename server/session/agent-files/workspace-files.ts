import { posix } from 'node:path';
import { listFolder, resolvePaths } from '@/lib/executor/files';
import { type FailureCode, OperationFailure } from '@/lib/executor/operation';
import { pathKinds } from '@/lib/executor/paths';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { downloadFile } from '@/server/sandbox/download';
import type { Executor } from '@/server/sandbox/sandbox';
import { isInside } from '@/server/tools/locate';
import {
  BROKEN_LINK,
  decoded,
  type FileSource,
  joined,
  MAX_FILE_BYTES,
  MAX_FOLDER_FILES,
  type Reading,
  TOO_LARGE,
  tooMany,
  unread,
} from './file-source';

const ABSENT: FailureCode[] = ['not_found', 'not_a_file', 'not_a_folder'];
const MAX_FOLDERS = 100;
const NOTHING: Reading = { files: [], warnings: [] };

/** The files as they are in a session's clone now, also those that git ignores. */
export function workspaceFiles(sandbox: Executor): FileSource {
  async function realPathOf(path: string): Promise<string | undefined> {
    const [real = ''] = (await sandbox.call(resolvePaths, { paths: [posix.join(WORKSPACE, path)] })).paths;
    return isInside(WORKSPACE, real) ? posix.relative(WORKSPACE, real) : undefined;
  }

  async function readOne(path: string): Promise<Reading> {
    const { bytes } = await downloadFile(sandbox, {
      path: posix.join(WORKSPACE, path),
      maxBytes: MAX_FILE_BYTES,
    });
    const real = await realPathOf(path);
    return real === undefined ? unread(path, 'it leads out of the workspace') : decoded(path, real, bytes);
  }

  async function read(paths: string[]): Promise<Reading> {
    if (paths.length === 0) return NOTHING;
    // Most paths are not there, and this asks about them all at once.
    const kinds = await kindsOf(sandbox, paths);
    const present = paths.filter((_path, index) => kinds[index] === 'file');
    const broken = paths.filter((_path, index) => kinds[index] === 'broken link');
    return joined([
      ...(await Promise.all(present.map((path) => readOne(path).catch((error) => explained(path, error))))),
      ...broken.map((path) => unread(path, BROKEN_LINK)),
    ]);
  }

  async function isFolder(path: string): Promise<boolean> {
    return (await sandbox.call(pathKinds, { paths: [posix.join(WORKSPACE, path)] })).kinds[0] === 'folder';
  }

  async function readFolder(folder: string, wanted: RegExp): Promise<Reading> {
    const paths: string[] = [];
    const problems: Reading[] = [];
    const visited = new Set<string>();
    async function visit(path: string): Promise<void> {
      const input = { path: posix.join(WORKSPACE, path), limit: 2 * MAX_FOLDER_FILES };
      const { entries } = await sandbox.call(listFolder, input);
      const real = await realPathOf(path);
      if (real === undefined) problems.push(unread(path, 'it leads out of the workspace'));
      if (real === undefined || visited.has(real) || visited.add(real).size > MAX_FOLDERS) return;
      for (const { name, kind } of entries) {
        const inside = `${path}/${name}`;
        if (kind === 'folder') await visit(inside);
        else if (wanted.test(posix.relative(folder, inside))) paths.push(inside);
      }
    }
    await visit(folder).catch((error) => problems.push(explained(folder, error)));
    if (paths.length > MAX_FOLDER_FILES || visited.size > MAX_FOLDERS) problems.push(tooMany(folder));
    return joined([await read(paths.sort().slice(0, MAX_FOLDER_FILES)), ...problems]);
  }

  return { read, readFolder, isFolder };
}

/** What each path from the root leads to. */
export async function kindsOf(
  sandbox: Executor,
  relative: string[],
  options?: { passive: boolean },
): Promise<('file' | 'folder' | 'broken link' | null)[]> {
  const paths = relative.map((path) => posix.join(WORKSPACE, path));
  return (await sandbox.call(pathKinds, { paths }, options)).kinds;
}

function explained(path: string, error: unknown): Reading {
  if (!(error instanceof OperationFailure)) throw error;
  if (ABSENT.includes(error.code)) return NOTHING;
  return unread(path, error.code === 'too_large' ? TOO_LARGE : error.message.replace(/\.$/, ''));
}
