// What a reviewer looks at: a pull request's commits, or a session's own work.
import { parsePatch } from 'diff';
import type { FileChange } from '@/lib/protocol/changes';
import type { Finding } from '@/lib/protocol/review';
import type { DiffHunk } from '@/lib/protocol/tool-details';

export type ChangedFile = Omit<FileChange, 'stamp'>;

export interface Changes {
  /** `total` also counts those that are too many to list. */
  list(): Promise<{ files: ChangedFile[]; total: number }>;
  /** Read on demand, so that the size of the whole does not matter. Nothing for a binary or very large file. */
  hunks(path: string): Promise<DiffHunk[] | undefined>;
}

export type LineRange = [first: number, last: number];

/** Of one file's patch, with or without git's header. */
export function hunksIn(patch: string): DiffHunk[] {
  const start = patch.search(/^@@ /m);
  return start === -1 ? [] : (parsePatch(patch.slice(start))[0]?.hunks ?? []);
}

export function rangesOf(hunks: DiffHunk[], side: Finding['side']): LineRange[] {
  return hunks.flatMap(({ oldStart, newStart, lines }): LineRange[] => {
    const [first, sign] = side === 'new' ? [newStart, '+'] : [oldStart, '-'];
    const count = lines.filter((line) => line.startsWith(' ') || line.startsWith(sign)).length;
    return count === 0 ? [] : [[first, first + count - 1]];
  });
}

/** A forge takes a comment only on lines that one hunk shows. */
export function isCommentable(hunks: DiffHunk[], { side, line, startLine = line }: Finding): boolean {
  return rangesOf(hunks, side).some(([first, last]) => first <= startLine && line <= last);
}

export function describeFile({ path, oldPath, status, lines }: ChangedFile): string {
  const facts = [oldPath ? `renamed from ${oldPath}` : status, lines && `+${lines.added} -${lines.removed}`];
  return `${path} (${facts.filter(Boolean).join(', ')})`;
}
