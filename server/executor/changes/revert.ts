import { OperationFailure } from '@/lib/executor/operation';
import { MAX_EDIT_BYTES } from '@/lib/executor/text';
import type { Hunk, RevertRequest } from '@/lib/protocol/changes';
import { MAX_UPLOAD_BYTES } from '@/lib/protocol/files';
import { withoutHunks } from '@/lib/text/hunks';
import { tooLarge } from '@/server/executor/failures';
import { asText, rewrite } from '@/server/executor/text/text-file';
import { type Entry, isExecutable, presentEntry } from './entries';
import { changedSinceReview, type Replacement } from './replacements';

/** What it takes to make a file, or one hunk of it, what it was. */
export async function replacementsFor(request: RevertRequest, before: Entry | null): Promise<Replacement[]> {
  const { path, oldPath = path, hashes, hunk } = request;
  const after = presentEntry(path);
  if (before?.kind === 'repository' || after?.kind === 'repository') {
    throw new OperationFailure('invalid', `${path} is a repository of its own. Revert it with git.`);
  }
  if ((before?.hash ?? null) !== hashes.before || (after?.hash ?? null) !== hashes.after) {
    throw changedSinceReview(path);
  }
  if (!before && !after) throw new OperationFailure('not_found', `${path} is not among the changes.`);
  const here = { path, expected: hashes.after };
  if (hunk) return [{ ...here, next: await withHunkReverted(path, before, after, hunk) }];
  if (!before) return [here];

  if (before.size > MAX_UPLOAD_BYTES) throw tooLarge(oldPath, before.size, MAX_UPLOAD_BYTES);
  // Git knows only whether a file is executable. Its other permissions stay.
  const keepsMode = after?.kind === 'file' && isExecutable(after) === isExecutable(before);
  const next = { kind: before.kind, mode: keepsMode ? after.mode : before.mode, bytes: await before.bytes() };
  if (oldPath === path) return [{ ...here, next }];
  if (presentEntry(oldPath)) throw new OperationFailure('exists', `Another file is now at ${oldPath}.`);
  return [here, { path: oldPath, expected: null, next }];
}

async function withHunkReverted(
  path: string,
  before: Entry | null,
  after: Entry | null,
  hunk: Hunk,
): Promise<Replacement['next']> {
  if (before?.kind !== 'file' || after?.kind !== 'file') {
    throw new OperationFailure('invalid', `${path} can be reverted only as a whole.`);
  }
  const size = Math.max(before.size, after.size);
  if (size > MAX_EDIT_BYTES) throw tooLarge(path, size, MAX_EDIT_BYTES);
  const earlier = asText(path, await before.bytes());
  const present = asText(path, await after.bytes());
  const text = withoutHunks(earlier.text, present.text, [hunk]);
  if (text === undefined) throw new OperationFailure('invalid', `The hunk lies beyond the end of ${path}.`);
  // A file that was emptied has no encoding or line endings of its own to keep.
  const { bytes } = rewrite(after.size === 0 ? earlier : present, text);
  return { kind: 'file', mode: after.mode, bytes };
}
