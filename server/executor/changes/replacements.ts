// Replaces files so that it can be undone: what stood there is first copied to the sandbox's state folder.
import fs from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { OperationFailure, STATE_FOLDER } from '@/lib/executor/operation';
import { MAX_UPLOAD_BYTES } from '@/lib/protocol/files';
import { tooLarge } from '@/server/executor/failures';
import { type Content, presentEntry, put, remove } from './entries';

const FOLDER = `${STATE_FOLDER}/reverted`;
const MAX_KEPT = 50;
const MAX_KEPT_BYTES = 3 * MAX_UPLOAD_BYTES;

const record = z.array(
  z.object({
    path: z.string(),
    was: z.object({ kind: z.enum(['file', 'link']), mode: z.number() }).nullable(),
    left: z.string().nullable().describe('The hash of what the replacement left'),
  }),
);
type Kept = z.infer<typeof record>;

export interface Replacement {
  path: string;
  /** The hash of what must stand there, or null for nothing. */
  expected: string | null;
  /** Without it, the file is removed. */
  next?: Omit<Content, 'bytes'> & { bytes: Buffer };
}

export function changedSinceReview(path: string): OperationFailure {
  return new OperationFailure('stale', `${path} has changed since it was shown. Look at it again first.`);
}

/** All or none, in order. */
export async function replace(id: string, replacements: Replacement[]): Promise<void> {
  const folder = join(FOLDER, id);
  const kept: Kept = [];
  fs.mkdirSync(folder, { recursive: true });
  try {
    for (const [index, { path, expected, next }] of replacements.entries()) {
      const present = presentEntry(path);
      if ((present?.hash ?? null) !== expected || present?.kind === 'repository')
        throw changedSinceReview(path);
      if (present && present.size > MAX_UPLOAD_BYTES) throw tooLarge(path, present.size, MAX_UPLOAD_BYTES);
      if (present) fs.writeFileSync(join(folder, String(index)), await present.bytes());
      if (next) await put(path, next, next.bytes);
      else remove(path);
      const was = present && { kind: present.kind, mode: present.mode };
      kept.push({ path, was, left: presentEntry(path)?.hash ?? null });
    }
    fs.writeFileSync(join(folder, 'record'), JSON.stringify(kept));
  } catch (error) {
    await putBack(folder, kept);
    throw error;
  }
  forgetOldest();
}

/** Gives the paths that it changed. */
export async function undo(id: string): Promise<string[]> {
  const folder = join(FOLDER, id);
  if (!fs.existsSync(join(folder, 'record'))) {
    throw new OperationFailure('not_found', 'That revert was undone already, or is too old to undo.');
  }
  const kept = record.parse(JSON.parse(fs.readFileSync(join(folder, 'record'), 'utf8')));
  for (const { path, left } of kept) {
    if ((presentEntry(path)?.hash ?? null) !== left) {
      throw new OperationFailure(
        'stale',
        `${path} has changed since the revert. Undoing it would lose that.`,
      );
    }
  }
  await putBack(folder, kept);
  return kept.map(({ path }) => path);
}

async function putBack(folder: string, kept: Kept): Promise<void> {
  for (const [index, { path, was }] of [...kept.entries()].toReversed()) {
    if (was) await put(path, was, fs.readFileSync(join(folder, String(index))));
    else remove(path);
  }
  fs.rmSync(folder, { recursive: true });
}

function forgetOldest(): void {
  const newestFirst = fs
    .readdirSync(FOLDER)
    .map((name) => join(FOLDER, name))
    .map((folder) => ({ folder, at: fs.statSync(folder).mtimeMs }))
    .sort((a, b) => b.at - a.at);
  let bytes = 0;
  for (const [index, { folder }] of newestFirst.entries()) {
    for (const name of fs.readdirSync(folder)) bytes += fs.statSync(join(folder, name)).size;
    if (index >= MAX_KEPT || bytes > MAX_KEPT_BYTES) fs.rmSync(folder, { recursive: true });
  }
}
