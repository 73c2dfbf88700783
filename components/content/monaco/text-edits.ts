import { diffLines } from 'diff';

/** Replaces the characters from `start` up to `end` of the old text. */
export type TextEdit = { start: number; end: number; text: string };

/** Beyond this many changed lines a diff is slow, and no longer helps to keep one's place. */
const MAX_CHANGED_LINES = 1000;

/** The lines to replace, in order, so that whatever points into the other lines stays where it is. */
export function editsBetween(before: string, after: string): TextEdit[] {
  const changes = diffLines(before, after, { maxEditLength: MAX_CHANGED_LINES });
  if (!changes) return [{ start: 0, end: before.length, text: after }];

  const edits: TextEdit[] = [];
  let offset = 0;
  for (const { added, removed, value } of changes) {
    const start = offset;
    if (!added) offset += value.length;
    if (!added && !removed) continue;
    const text = added ? value : '';
    const last = edits.at(-1);
    if (last?.end === start) Object.assign(last, { end: offset, text: last.text + text });
    else edits.push({ start, end: offset, text });
  }
  return edits;
}
