// A trust names a file or folder by its git id, so that what runs is what was there when the trust was given.
import type { MirrorObjects, TreeEntry } from '@/server/projects/mirror-objects';
import { Problem } from '@/server/session/agent-files/problem';

const PIN = /^(.*) \((?:folder|(file|executable), (\d+) bytes), git id ([\da-f]+)\)$/s;

export function pinOf({ path, kind, executable, bytes, id }: TreeEntry): string {
  const what = kind === 'folder' ? 'folder' : `${executable ? 'executable' : 'file'}, ${bytes} bytes`;
  return `${path} (${what}, git id ${id})`;
}

export function readPin(pin: string): TreeEntry {
  const [, path = '', file, bytes = 0, id = ''] = PIN.exec(pin) ?? [];
  return {
    path,
    kind: file ? 'file' : 'folder',
    id,
    bytes: Number(bytes),
    executable: file === 'executable',
  };
}

/** After a forced push, git may have cleared away what was trusted. */
export async function readPinned(objects: MirrorObjects, files: TreeEntry[]): Promise<Buffer[]> {
  const contents = await objects.read(files.map(({ id }) => id));
  if (files.some(({ bytes }, index) => contents[index]?.length !== bytes))
    throw new Problem('The files that were trusted are no longer in the repository');
  return contents;
}
