import { posix } from 'node:path';
import { z } from 'zod';
import { type HiddenFiles, isHidden } from '@/lib/executor/hidden';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { DiffHunk } from '@/lib/protocol/tool-details';
import { cutLine } from '@/lib/text/cut';
import { asItLooks } from '@/lib/text/lookalikes';
import { asMaterial } from '@/lib/text/material';
import { readingsOf } from '@/server/permissions/path-forms';
import { lenientObject } from '@/server/tools/lenient';
import { isInside } from '@/server/tools/locate';
import { defineTool, type Tool, ToolFailure } from '@/server/tools/tool';
import { type ChangedFile, type Changes, describeFile } from './changes';

const PAGE_CHARS = 36_000;
const PAGE_FILES = 100;
const LINE_CHARS = 1000;

interface Page {
  lines: string[];
  finished: string[];
  /** The file and the line in it at which the next page starts. */
  next?: [file: number, line: number];
}

export function readDiff(changes: Changes): Tool {
  async function linesOf(file: ChangedFile, hidden: HiddenFiles): Promise<string[]> {
    const names = [file.path, file.oldPath ?? file.path].map((path) => posix.join(WORKSPACE, path));
    if (names.some((name) => isHidden(name, hidden))) return ['(A rule forbids reading it.)'];
    const hunks = await changes.hunks(file.path);
    if (!hunks) return ['(It is not text, or too large to show.)'];
    return hunks.length === 0 ? ['(No line changed.)'] : hunks.flatMap(numbered);
  }

  async function pageOf(files: ChangedFile[], cursor: string, hidden: HiddenFiles): Promise<Page> {
    const [first = 0, skipped = 0] = cursor.split(':').map(Number);
    if (first >= files.length) throw new ToolFailure('That cursor is past the end. Start again without it.');
    const page: Page = { lines: [], finished: [] };
    let room = PAGE_CHARS;
    for (const [offset, file] of files.slice(first).entries()) {
      if (offset === PAGE_FILES) return { ...page, next: [first + offset, 0] };
      const start = offset === 0 ? skipped : 0;
      const heading = `=== ${describeFile(file)}${start > 0 ? ', continued' : ''}`;
      room -= heading.length;
      for (const [at, line] of (await linesOf(file, hidden)).slice(start).entries()) {
        room -= line.length + 1;
        if (room < 0) return { ...page, next: [first + offset, start + at] };
        page.lines.push(...(at === 0 ? [heading] : []), line);
      }
      page.finished.push(file.path);
    }
    return page;
  }

  return defineTool({
    name: 'ReadDiff',
    description:
      'Shows the changes under review, a page at a time: all of them, or those of one file or folder. ' +
      'Each line starts with `+` (added), `-` (removed) or a space (unchanged), and its number. ' +
      'A removed line has its old number, and the others their new one. ' +
      'A page that is not the last ends with the cursor of the next.',
    input: lenientObject({
      path: z.string().optional().describe("A file or folder, from the repository's root"),
      cursor: z
        .string()
        .regex(/^\d+:\d+$/)
        .optional()
        .describe('From the end of the page before'),
    }),
    readOnly: true,
    suits: ['review'],
    touches: () => ({ reaches: 'session' }),
    async run({ path = '.', cursor = '0:0' }, { hidden }) {
      const all = await changes.list();
      const wanted = readingsOf(path).map((reading) => asItLooks(posix.resolve(WORKSPACE, reading.path)));
      const files = all.files.filter((file) =>
        wanted.some((one) => isInside(one, asItLooks(posix.join(WORKSPACE, file.path)))),
      );
      if (files.length === 0) return { content: `Nothing has changed in ${cutLine(path, 200)}.` };
      const { lines, finished, next } = await pageOf(files, cursor, hidden);
      const unlisted = all.total - all.files.length;
      const end = next
        ? `[${next[0]} of ${files.length} files shown. For the next page, call again with the same path and cursor "${next.join(':')}".]`
        : `[End of the diff.${unlisted > 0 ? ` ${unlisted} more files are too many to list.` : ''}]`;
      return { content: `${asMaterial(lines.join('\n'))}\n${end}`, details: { kind: 'diff-page', finished } };
    },
  });
}

/** Each line with the number by which a finding names it. */
function numbered({ oldStart, newStart, lines }: DiffHunk): string[] {
  let [before, after] = [oldStart, newStart];
  const shown = lines
    .filter((line) => !line.startsWith('\\'))
    .map((line) => {
      const sign = line.charAt(0);
      const number = sign === '-' ? before : after;
      if (sign !== '+') before++;
      if (sign !== '-') after++;
      return `${sign}${number}\t${cutLine(line.slice(1), LINE_CHARS)}`;
    });
  return ['@@', ...shown];
}
