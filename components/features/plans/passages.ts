import { fromMarkdown } from 'mdast-util-from-markdown';
import type { LineRange } from '@/lib/protocol/plans';

/** Lines of a plan that are shown, and commented on, as one. */
export interface Passage extends LineRange {
  text: string;
  /** Shown as the characters that it is made of. */
  literal?: boolean;
}

export function sourceLines(text: string): Passage[] {
  return text
    .split('\n')
    .map((line, index) => ({ first: index + 1, last: index + 1, text: line, literal: true }));
}

type Node = { position?: { start: { line: number }; end: { line: number } } };

/** Each block and each item of a list, as Markdown that renders alone as it would in its place. */
export function passagesOf(text: string): Passage[] {
  const lines = text.split('\n');
  const cut = ({ position }: Node): Passage => {
    const first = position?.start.line ?? 1;
    const last = position?.end.line ?? first;
    return { first, last, text: lines.slice(first - 1, last).join('\n') };
  };
  return fromMarkdown(text).children.flatMap((block) => {
    // The agent reads a link's definition, so a reviewer must see it too.
    if (block.type === 'definition') return [{ ...cut(block), literal: true }];
    if (block.type !== 'list') return [cut(block)];
    return block.children.map((item, index) => {
      const passage = cut(item);
      if (!block.ordered) return passage;
      return { ...passage, text: passage.text.replace(/\d+/, String((block.start ?? 1) + index)) };
    });
  });
}

export function spanning(a: LineRange, b: LineRange): LineRange {
  return { first: Math.min(a.first, b.first), last: Math.max(a.last, b.last) };
}

export function overlaps(a: LineRange, b: LineRange): boolean {
  return a.first <= b.last && b.first <= a.last;
}

export function nameLines({ first, last }: LineRange): string {
  return first === last ? `line ${first}` : `lines ${first}–${last}`;
}
