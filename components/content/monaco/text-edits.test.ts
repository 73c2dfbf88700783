import fc from 'fast-check';
import { expect, test } from 'vitest';
import { editsBetween } from './text-edits';

const apply = (text: string, edits: ReturnType<typeof editsBetween>) =>
  edits.reduceRight((now, edit) => now.slice(0, edit.start) + edit.text + now.slice(edit.end), text);

test('the edits turn any text into any other', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '😀', '\n', '\n'), maxLength: 30 });
  fc.assert(
    fc.property(text, text, (before, after) => apply(before, editsBetween(before, after)) === after),
    { seed: 1 },
  );
});

test('lines that did not change are left alone', () => {
  expect(editsBetween('a\nb\nc\nd\n', 'new\na\nb\nC\nd\n')).toEqual([
    { start: 0, end: 0, text: 'new\n' },
    { start: 4, end: 6, text: 'C\n' },
  ]);
});

test('a rewritten file is replaced whole', () => {
  const [before, after] = ['a\n'.repeat(900), 'b\n'.repeat(900)];
  expect(editsBetween(before, after)).toEqual([{ start: 0, end: 1800, text: after }]);
});
