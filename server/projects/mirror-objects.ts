// Trees and blobs of a mirror, by their ids.
import { gitBytes } from './git';

export interface TreeEntry {
  /** From the tree that was listed. */
  path: string;
  kind: 'file' | 'link' | 'folder';
  id: string;
  bytes: number;
  executable?: boolean;
}

export interface MirrorObjects {
  /** `id` is a tree's or a commit's. A `deep` listing has all files and links below it, and no folders. */
  list(id: string, deep?: boolean): Promise<TreeEntry[]>;
  /** In the order of `ids`. The caller has checked their sizes. */
  read(ids: string[]): Promise<Buffer[]>;
}

const MAX_LISTING_BYTES = 8 * 1024 * 1024;
const LINK_MODE = '120000';
const EXECUTABLE_MODE = '100755';

export function mirrorObjects(folder: string): MirrorObjects {
  return {
    async list(id, deep) {
      const args = ['ls-tree', '-z', '--long', ...(deep ? ['-r'] : []), '--end-of-options', id];
      const lines = (await gitBytes(args, { folder }, MAX_LISTING_BYTES)).toString().split('\0').slice(0, -1);
      return lines.flatMap((line): TreeEntry[] => {
        const [, mode, type, object = '', size, path] =
          /^(\d+) (blob|tree) (\w+) +(\S+)\t(.+)$/s.exec(line) ?? [];
        // A submodule's files are not in the mirror.
        if (path === undefined) return [];
        const kind = type === 'tree' ? 'folder' : mode === LINK_MODE ? 'link' : 'file';
        return [{ path, kind, id: object, bytes: Number(size) || 0, executable: mode === EXECUTABLE_MODE }];
      });
    },

    async read(ids) {
      if (ids.length === 0) return [];
      const input = `${ids.join('\n')}\n`;
      const output = await gitBytes(['cat-file', '--batch=%(objectsize)'], { folder, input });
      let at = 0;
      return ids.map(() => {
        const start = output.indexOf('\n', at) + 1;
        const end = start + Number(output.toString('latin1', at, start));
        at = end + 1;
        return output.subarray(start, end);
      });
    },
  };
}
