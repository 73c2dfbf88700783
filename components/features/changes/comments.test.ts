import { expect, test } from 'vitest';
import { mentionsIn } from '@/lib/text/mentions';
import { findQuote, followed, lineOpposite, messageFrom, quoteOf } from './comments';
import { hunksOf } from './diff-places';

const comment = {
  id: '1',
  at: 0,
  path: 'a.md',
  side: 'after' as const,
  line: 3,
  count: 1,
  quote: ['x'],
  text: 'Why?',
};

test('a comment follows its lines to the nearest place, and is outdated once they change', () => {
  expect(findQuote(['x', 'a', 'b', 'x'], comment)).toBe(4);
  expect(findQuote(['x'], comment)).toBe(1);
  expect(findQuote(['a', 'b', 'x!'], comment)).toBeUndefined();
});

test('the message has the numbers that the lines have now, or says that they are from earlier', () => {
  const sent = (text: string) =>
    messageFrom([followed(comment, { before: null, after: { kind: 'text', text } })]);
  expect(sent('a\nb\nc\nd\nx\n')).toContain('a.md:5\n');
  expect(sent('a\nb\ny\n')).toContain('a.md:3, in an earlier version\n');
});

test('a comment on an old line sits below what replaced it', () => {
  const hunks = [{ before: { start: 2, count: 2 }, after: { start: 2, count: 5 } }];
  expect([1, 2, 3, 4].map((line) => lineOpposite(line, hunks))).toEqual([1, 6, 6, 7]);
});

test('quoted code cannot end its fence, and a long quote is cut', () => {
  const lines = ['```', ...Array.from({ length: 30 }, () => '@Input() name.ts')];
  const message = messageFrom([{ ...comment, line: 1, count: 31, quote: quoteOf(lines, 1, 31) }]);
  expect(message).toMatch(/^Review comments:\n\na\.md:1-31\n````\n```\n(@Input.*\n){19}…\n````\nWhy\?$/);
  expect(mentionsIn(messageFrom([{ ...comment, quote: ['@src/a.ts'] }]))).toEqual([]);
});

test('hunks that Monaco found in earlier texts are not offered for reverting', () => {
  const inserted = [
    {
      originalStartLineNumber: 1,
      originalEndLineNumber: 0,
      modifiedStartLineNumber: 2,
      modifiedEndLineNumber: 2,
      charChanges: [],
    },
  ];
  expect(hunksOf(inserted, 'a\nc\n', 'a\nb\nc\n')).toEqual([
    { before: { start: 2, count: 0 }, after: { start: 2, count: 1 } },
  ]);
  expect(hunksOf(inserted, 'a\nc\n', 'top\na\nb\nc\n')).toBeUndefined();
});
