import { execFile } from 'node:child_process';
import { type Dirent, lstatSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { listFolder, makeFolder, movePath, removePath } from '@/lib/executor/files';
import { OperationFailure } from '@/lib/executor/operation';
import type { FolderEntry } from '@/lib/protocol/files';
import { errorCode, explained } from '@/server/executor/failures';
import { checkExpectation, DRAFT_PREFIX } from '@/server/executor/files/save';
import { type Handler, handle } from '@/server/executor/handler';

export const folderHandlers: Handler[] = [
  handle(listFolder, ({ path, limit }) =>
    explained(path, async () => {
      if (!statSync(path).isDirectory()) {
        throw new OperationFailure('not_a_folder', `${path} is a file, not a folder.`);
      }
      const { compare } = new Intl.Collator('en', { numeric: true });
      const entries = (await readdir(path, { withFileTypes: true }))
        .filter((entry) => !entry.name.startsWith(DRAFT_PREFIX))
        .map((entry) => describe(path, entry))
        .sort((a, b) => (a.kind === b.kind ? compare(a.name, b.name) : a.kind === 'folder' ? -1 : 1));
      return { entries: entries.slice(0, limit), truncated: entries.length > limit };
    }),
  ),

  handle(makeFolder, ({ path }) =>
    explained(path, () => {
      mkdirSync(path, { recursive: true });
      return {};
    }),
  ),

  handle(removePath, ({ path, expectedHash }) =>
    explained(path, async () => {
      checkExpectation(path, expectedHash);
      await rm(path, { recursive: true });
      return {};
    }),
  ),

  handle(movePath, async ({ from, to }) => {
    await explained(from, () => lstatSync(from));
    return explained(to, async () => {
      if (lstatSync(to, { throwIfNoEntry: false }))
        throw new OperationFailure('exists', `${to} already exists.`);
      if (to.startsWith(`${from}/`))
        throw new OperationFailure('invalid', `${from} cannot move into itself.`);
      mkdirSync(dirname(to), { recursive: true });
      try {
        renameSync(from, to);
      } catch (error) {
        // An overlay may refuse to rename a folder that has files of the prepared workspace.
        if (errorCode(error) !== 'EXDEV') throw error;
        await promisify(execFile)('mv', ['-T', '--', from, to]);
      }
      return {};
    });
  }),
];

function describe(folder: string, entry: Dirent): FolderEntry {
  const link = entry.isSymbolicLink();
  const isFolder = link ? leadsToFolder(join(folder, entry.name)) : entry.isDirectory();
  return { name: entry.name, kind: isFolder ? 'folder' : 'file', link };
}

function leadsToFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
