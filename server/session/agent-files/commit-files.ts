import { posix } from 'node:path';
import { segmentsOf } from '@/lib/text/wildcards';
import { remembered } from '@/server/platform/remembered';
import type { MirrorObjects, TreeEntry } from '@/server/projects/mirror-objects';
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

const MAX_LINK_HOPS = 10;
const MAX_LINK_BYTES = 4096;
const MAX_READING_BYTES = 16 * MAX_FILE_BYTES;

/** Where a path leads. The entry's own path is the real one, from the root. */
type Target = TreeEntry | 'broken' | undefined;
type Found = { path: string; target: Target };

/** One commit's files, from the mirror. A repository with no agent files costs one listing of its root. */
export class CommitFiles implements FileSource {
  readonly #folders = new Map<string, Promise<TreeEntry[]>>();
  readonly #links = new Map<string, Promise<string>>();

  constructor(
    readonly objects: MirrorObjects,
    private readonly commit: string | null,
  ) {}

  async read(paths: string[]): Promise<Reading> {
    return this.#load(
      await Promise.all(paths.map(async (path) => ({ path, target: await this.#resolve(path) }))),
    );
  }

  async readFolder(folder: string, wanted: RegExp): Promise<Reading> {
    const found: Found[] = [];
    // Links and files share one allowance, so folders that link to each other cannot multiply the work.
    let left = 2 * MAX_FOLDER_FILES;
    const visit = async (path: string, target: Target, above: string[]): Promise<void> => {
      if (typeof target !== 'object' || target.kind !== 'folder') {
        if (target === 'broken' || wanted.test(posix.relative(folder, path))) found.push({ path, target });
        return;
      }
      if (above.includes(target.id)) return;
      for (const entry of await this.objects.list(target.id, true)) {
        const inside = `${path}/${entry.path}`;
        const real = posix.join(target.path, entry.path);
        if (entry.kind === 'file' && !wanted.test(posix.relative(folder, inside))) continue;
        if (left-- <= 0) return;
        const next = entry.kind === 'link' ? await this.#resolve(real) : { ...entry, path: real };
        await visit(inside, next, [...above, target.id]);
      }
    };
    await visit(folder, await this.#resolve(folder), []);
    const kept = found.sort((a, b) => (a.path < b.path ? -1 : 1)).slice(0, MAX_FOLDER_FILES);
    const cut = left < 0 || kept.length < found.length;
    return joined([await this.#load(kept), ...(cut ? [tooMany(folder)] : [])]);
  }

  async isFolder(path: string): Promise<boolean> {
    const target = await this.#resolve(path);
    return typeof target === 'object' && target.kind === 'folder';
  }

  /** For files that need not be text, which `objects` then gives. */
  locate(path: string): Promise<Target> {
    return this.#resolve(path);
  }

  async #load(found: Found[]): Promise<Reading> {
    const problems: Reading[] = [];
    const files: { path: string; entry: TreeEntry }[] = [];
    let room = MAX_READING_BYTES;
    for (const { path, target } of found) {
      if (target === 'broken') problems.push(unread(path, BROKEN_LINK));
      else if (target?.kind !== 'file') continue;
      else if (target.bytes > MAX_FILE_BYTES) problems.push(unread(path, TOO_LARGE));
      else if (target.bytes > room) problems.push(unread(path, 'the files before it fill 16 MB'));
      else {
        room -= target.bytes;
        files.push({ path, entry: target });
      }
    }
    const blobs = await this.objects.read(files.map(({ entry }) => entry.id));
    const readings = files.map(({ path, entry }, index) =>
      decoded(path, entry.path, blobs[index] ?? Buffer.of()),
    );
    return joined([...readings, ...problems]);
  }

  async #resolve(path: string, hops = 0): Promise<Target> {
    if (this.commit === null) return undefined;
    let at: TreeEntry = { path: '', kind: 'folder', id: this.commit, bytes: 0 };
    for (const name of segmentsOf(posix.normalize(path)).filter((segment) => segment !== '.')) {
      if (at.kind !== 'folder') return undefined;
      const { id, path: folder }: TreeEntry = at;
      const entries = await remembered(this.#folders, id, () => this.objects.list(id));
      const entry = entries.find((candidate) => candidate.path === name);
      if (!entry) return undefined;
      const next: Target =
        entry.kind === 'link'
          ? await this.#follow(entry, folder, hops)
          : { ...entry, path: posix.join(folder, name) };
      if (typeof next !== 'object') return 'broken';
      at = next;
    }
    return at;
  }

  async #follow({ id, bytes }: TreeEntry, folder: string, hops: number): Promise<Target> {
    if (hops >= MAX_LINK_HOPS || bytes > MAX_LINK_BYTES) return undefined;
    const link = await remembered(this.#links, id, async () => (await this.objects.read([id])).join(''));
    return posix.isAbsolute(link) ? undefined : this.#resolve(posix.join(folder, link), hops + 1);
  }
}
