// Reads a forge's diff, to know on which lines it takes a comment.
import { parsePatch } from 'diff';
import type { Placed } from './adapters/adapter';
import type { InlineComment, PullFile } from './types';

/** Each file's hunks by its path. The last file of a diff that was cut is left out. */
export function patchesIn({ text, cut }: { text: string; cut: boolean }): Map<string, string> {
  const patches = new Map<string, string>();
  for (const part of text.split(/(?<=\n)(?=diff --git )/).slice(0, cut ? -1 : undefined)) {
    const start = part.indexOf('\n@@ ') + 1;
    if (start === 0) continue;
    const [{ oldFileName = '', newFileName = '' } = {}] = parsePatch(part.slice(0, start));
    const name = newFileName === '/dev/null' ? oldFileName : newFileName;
    patches.set(name.slice('b/'.length), part.slice(start).replace(/\n$/, ''));
  }
  return patches;
}

type Line = Pick<Placed, 'oldLine' | 'newLine'>;

function hunksIn(patch: string): Line[][] {
  const hunks: Line[][] = [];
  let [oldLine, newLine] = [0, 0];
  for (const line of patch.split('\n')) {
    const header = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line);
    if (header) {
      [oldLine, newLine] = [Number(header[1]), Number(header[2])];
      hunks.push([]);
    } else if (line.startsWith('+')) hunks.at(-1)?.push({ newLine: newLine++ });
    else if (line.startsWith('-')) hunks.at(-1)?.push({ oldLine: oldLine++ });
    else if (line.startsWith(' ')) hunks.at(-1)?.push({ oldLine: oldLine++, newLine: newLine++ });
  }
  return hunks;
}

/** Nothing unless one hunk shows the comment's first and last line. */
export function place(comment: InlineComment, files: PullFile[]): Placed | undefined {
  const { path, side, line, startLine = line } = comment;
  const { patch = '', oldPath = path } = files.find((file) => file.path === path) ?? {};
  const find = (hunk: Line[], number: number): Line | undefined =>
    hunk.find((one) => (side === 'new' ? one.newLine : one.oldLine) === number);
  const hunk = hunksIn(patch).find((one) => find(one, startLine) && find(one, line));
  return hunk && { ...comment, oldPath, ...find(hunk, line) };
}
