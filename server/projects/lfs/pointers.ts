import { commitFact } from '@/server/projects/commit-facts';
import { GitError, gitLines } from '@/server/projects/git';
import { mirrorObjects } from '@/server/projects/mirror-objects';
import { TRANSFER_LIMIT_MS } from '@/server/projects/workspace-script';

/** What a commit holds in place of a large file. */
export interface Pointer {
  oid: string;
  size: number;
}

const POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-.+\n)*oid sha256:([0-9a-f]{64})\nsize (\d{1,15})\n/;
const BLOBS_AT_ONCE = 5000;
const NO_MATCH = 1;

export const usesLfs = commitFact(async (folder, commit): Promise<boolean> => {
  const args = ['grep', '-l', '-F', 'filter=lfs', commit, '--', ':(glob)**/.gitattributes'];
  try {
    await gitLines(args, { folder });
    return true;
  } catch (error) {
    if (error instanceof GitError && error.exitCode === NO_MATCH) return false;
    throw error;
  }
});

export function pointerOf(text: string): Pointer | undefined {
  const [, oid, size] = POINTER.exec(text) ?? [];
  return oid ? { oid, size: Number(size) } : undefined;
}

/** Among the objects of these revisions, as `git rev-list` takes them. */
export async function pointersIn(folder: string, revisions: string[]): Promise<Pointer[]> {
  const filters = ['--filter=blob:limit=1024', '--filter=object:type=blob', '--filter-provided-objects'];
  const ids = await gitLines(['rev-list', '--objects', '--no-object-names', ...filters, ...revisions], {
    folder,
    timeoutMs: TRANSFER_LIMIT_MS,
  });
  const pointers = new Map<string, Pointer>();
  for (let at = 0; at < ids.length; at += BLOBS_AT_ONCE) {
    for (const blob of await mirrorObjects(folder).read(ids.slice(at, at + BLOBS_AT_ONCE))) {
      const pointer = pointerOf(blob.toString('latin1'));
      if (pointer) pointers.set(pointer.oid, pointer);
    }
  }
  return [...pointers.values()];
}
