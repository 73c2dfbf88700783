// Read from the mirror, where a pull request's .gitattributes cannot hide a change.
import { gitBytes, gitLines } from '@/server/projects/git';
import { type ChangedFile, type Changes, hunksIn } from './changes';

const MAX_LISTING_BYTES = 16 * 1024 * 1024;
const MAX_PATCH_BYTES = 4 * 1024 * 1024;
const SUBMODULE = '160000';
const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

const RAW = /:(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|([A-Z]))\0([^\0]+)\0/gy;
const COUNTS = /(\d+|-)\t(\d+|-)\t(?:\0[^\0]+\0)?[^\0]+\0/gy;

interface Entry {
  file: ChangedFile;
  /** Before and after; none where there is no text to compare. */
  blobs?: string[];
}

export function commitChanges(folder: string, from: string, to: string): Changes {
  let listing: Promise<Map<string, Entry>> | undefined;

  async function records(format: string, pattern: RegExp): Promise<RegExpExecArray[]> {
    const args = ['diff-tree', '-r', '-z', '-M', format, from, to];
    return [...(await gitBytes(args, { folder }, MAX_LISTING_BYTES)).toString().matchAll(pattern)];
  }

  async function readListing(): Promise<Map<string, Entry>> {
    const [raw, counts, [empty = '']] = await Promise.all([
      records('--raw', RAW),
      records('--numstat', COUNTS),
      gitLines(['hash-object', '-w', '--stdin'], { folder, input: '' }),
    ]);
    const entries = raw.map(
      ([, oldMode, newMode, before = '', after = '', oldPath, letter = 'R', path = ''], at) => {
        const [, added = '-', removed] = counts[at] ?? [];
        const isText = added !== '-' && oldMode !== SUBMODULE && newMode !== SUBMODULE;
        const lines = isText ? { added: Number(added), removed: Number(removed) } : null;
        const blobs = isText ? [before, after].map((id) => (/^0+$/.test(id) ? empty : id)) : undefined;
        return { file: { path, oldPath, status: STATUSES[letter] ?? 'modified', lines }, blobs };
      },
    );
    return new Map(entries.map((entry) => [entry.file.path, entry]));
  }

  function entries(): Promise<Map<string, Entry>> {
    listing ??= readListing();
    listing.catch(() => (listing = undefined));
    return listing;
  }

  return {
    async list() {
      const files = [...(await entries()).values()].map(({ file }) => file);
      return { files, total: files.length };
    },
    async hunks(path) {
      const blobs = (await entries()).get(path)?.blobs;
      if (!blobs) return undefined;
      const patch = await gitBytes(
        ['diff', '--no-ext-diff', '--no-textconv', ...blobs],
        { folder },
        MAX_PATCH_BYTES,
      );
      return patch.length < MAX_PATCH_BYTES ? hunksIn(patch.toString()) : undefined;
    },
  };
}
