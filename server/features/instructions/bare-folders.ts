import type { Executor } from '@/server/sandbox/sandbox';
import { kindsOf } from '@/server/session/agent-files/workspace-files';
import { filesOfFolder } from './gathering';

/** Those of the folders that are known to hold no instruction file. It never starts the sandbox, and never fails. */
export async function bareFolders(sandbox: Executor, folders: string[]): Promise<string[]> {
  const files = folders.flatMap(filesOfFolder);
  const kinds = await kindsOf(sandbox, files, { passive: true }).catch(() => undefined);
  const absent = new Set(files.filter((_path, index) => kinds?.[index] === null));
  return folders.filter((folder) => filesOfFolder(folder).every((path) => absent.has(path)));
}
