import { posix } from 'node:path';
import { pathKinds } from '@/lib/executor/paths';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { Executor } from '@/server/sandbox/sandbox';
import { filesOfFolder } from './gathering';

/** Those of the folders that are known to hold no instruction file. It never starts the sandbox, and never fails. */
export async function bareFolders(sandbox: Executor, folders: string[]): Promise<string[]> {
  const files = folders.flatMap(filesOfFolder);
  const paths = files.map((path) => posix.join(WORKSPACE, path));
  const answer = await sandbox.call(pathKinds, { paths }, { passive: true }).catch(() => undefined);
  const absent = new Set(files.filter((_path, index) => answer?.kinds[index] === null));
  return folders.filter((folder) => filesOfFolder(folder).every((path) => absent.has(path)));
}
