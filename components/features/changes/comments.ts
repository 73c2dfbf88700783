import { z } from 'zod';
import type { FileVersions, Hunk } from '@/lib/protocol/changes';
import { cutLine } from '@/lib/text/cut';

const MAX_QUOTED_LINES = 20;
const MAX_QUOTED_CHARS = 300;

export const lineComment = z.object({
  id: z.string(),
  at: z.number(),
  path: z.string(),
  side: z.enum(['before', 'after']),
  line: z.number(),
  count: z.number(),
  /** The start of the lines as they were, by which they are found again. */
  quote: z.array(z.string()),
  text: z.string(),
});
export type LineComment = z.infer<typeof lineComment>;
export type Place = Pick<LineComment, 'path' | 'side' | 'line' | 'count' | 'quote'>;

const quoted = (line: string): string => cutLine(line, MAX_QUOTED_CHARS);

export function quoteOf(lines: readonly string[], line: number, count: number): string[] {
  return lines.slice(line - 1, line - 1 + Math.min(count, MAX_QUOTED_LINES)).map(quoted);
}

/** Where the quoted lines are now: the nearest place, or nothing if they have changed. */
export function findQuote(lines: readonly string[], { line, quote }: Place): number | undefined {
  const isAt = (start: number): boolean =>
    quote.every((text, index) => {
      const found = lines[start - 1 + index];
      return found !== undefined && quoted(found) === text;
    });
  for (let distance = 0; distance <= Math.max(line, lines.length); distance++) {
    const found = [line + distance, line - distance].find(isAt);
    if (found !== undefined) return found;
  }
  return undefined;
}

/** `outdated` means that its lines were not found, so their numbers are those of an earlier version. */
export type FollowedComment = LineComment & { outdated?: boolean };

/** A comment as it stands to its file now. */
export function followed(comment: LineComment, versions: FileVersions | undefined): FollowedComment {
  const version = versions?.[comment.side];
  const line = version && 'text' in version ? findQuote(version.text.split('\n'), comment) : undefined;
  return { ...comment, line: line ?? comment.line, outdated: line === undefined };
}

/** The line of the later text that stands opposite, or just above, a line of the earlier one. */
export function lineOpposite(line: number, hunks: readonly Hunk[]): number {
  const hunk = hunks.findLast(({ before }) => before.start <= line);
  if (!hunk) return line;
  const beyond = line - (hunk.before.start + hunk.before.count);
  return hunk.after.start + hunk.after.count + Math.max(beyond, -1);
}

export function linesLabel({ side, line, count }: Place): string {
  const lines = count > 1 ? `lines ${line}–${line + count - 1}` : `line ${line}`;
  return side === 'before' ? `old ${lines}` : lines;
}

export function inReadingOrder<Comment extends LineComment>(comments: readonly Comment[]): Comment[] {
  return comments.toSorted((a, b) =>
    a.path === b.path ? a.line - b.line || a.at - b.at : a.path < b.path ? -1 : 1,
  );
}

/** One message: each comment's place, the lines that it is about, and the person's words. */
export function messageFrom(comments: readonly FollowedComment[]): string {
  const parts = inReadingOrder(comments).map(({ path, side, line, count, quote, text, outdated }) => {
    const place = `${path}:${line}${count > 1 ? `-${line + count - 1}` : ''}`;
    const code = [...quote, ...(count > quote.length ? ['…'] : [])].join('\n');
    const fence = '`'.repeat(Math.max(2, ...(code.match(/`+/g) ?? []).map((run) => run.length)) + 1);
    const when = side === 'before' ? ', before the change' : outdated ? ', in an earlier version' : '';
    return [place + when, fence, code, fence, text.trim()].join('\n');
  });
  return ['Review comments:', ...parts].join('\n\n');
}
