// What a plan's reviewers may read of a private session's code. It comes from the mirror, never from the workspace.
import { type BaseEntry, MAX_BASE_FILE_BYTES } from '@/lib/protocol/plans';
import { detectEncoding } from '@/server/platform/encoding';
import { notFound } from '@/server/platform/refusal';
import type { MirrorObjects, TreeEntry } from '@/server/projects/mirror-objects';

/** A link is not followed: it reads as the path that it names. */
export async function readBase(
  objects: MirrorObjects,
  commit: string | null,
  path: string,
): Promise<BaseEntry> {
  if (commit === null) return { kind: 'folder', entries: [] };
  let at: TreeEntry = { path: '', kind: 'folder', id: commit, bytes: 0 };
  for (const name of path.split('/').filter(Boolean)) {
    const inside: TreeEntry[] = at.kind === 'folder' ? await objects.list(at.id) : [];
    const next = inside.find((entry) => entry.path === name);
    if (!next) throw notFound('file');
    at = next;
  }
  if (at.kind === 'folder') {
    const entries = (await objects.list(at.id)).map(({ path: name, kind }) => ({
      name,
      folder: kind === 'folder',
    }));
    return { kind: 'folder', entries: entries.sort((a, b) => Number(b.folder) - Number(a.folder)) };
  }
  const [bytes] = at.bytes > MAX_BASE_FILE_BYTES ? [] : await objects.read([at.id]);
  return { kind: 'file', text: (bytes && detectEncoding(bytes)?.decode(bytes)) ?? null };
}
