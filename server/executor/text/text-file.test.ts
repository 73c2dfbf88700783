import fc from 'fast-check';
import { expect, test } from 'vitest';
import { codecFor, utf8 } from '@/server/platform/encoding';
import { applyEdits } from './apply-edits';
import { diffBetween } from './differences';
import { rewrite, textFile } from './text-file';

const RUNS = { seed: 7, numRuns: 200 };
const ALPHABETS = [
  { codec: utf8, bom: '', letters: ['a', 'b', '🌱', '🌲', 'é'] },
  { codec: utf8, bom: '\ufeff', letters: ['a', '$&', '語'] },
  { codec: codecFor('utf-16be'), bom: '\ufeff', letters: ['a', '🌱', '\u0a0d'] },
  { codec: codecFor('gbk'), bom: '', letters: ['a', '中', '丂', '@'] },
  { codec: codecFor('shift_jis'), bom: '', letters: ['a', '表', '\\', 'ｱ'] },
  { codec: codecFor('windows-1252'), bom: '', letters: ['a', '€', 'ü'] },
];
const ending = fc.constantFrom('\n', '\r\n', '\r');
const words = (units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 25, size: 'max' });
const edit = (file, oldText, newText, all = false) => applyEdits(file, [{ oldText, newText, all }]).file;
const latin1 = (text: string) => Buffer.from(text, 'latin1');

test.each(ALPHABETS)(
  'any change to $codec.name gives exactly the text asked for',
  ({ codec, bom, letters }) => {
    const wanted = words([...letters, '\n']);
    fc.assert(
      fc.property(words([...letters, '\n', '\r\n', '\r']), wanted, fc.nat(8), (raw, text, length) => {
        const file = textFile(codec.encode(bom + raw), codec);
        expect(rewrite(file, text).text).toBe(text);
        expect(rewrite(file, text).raw.startsWith(bom)).toBe(true);
        expect(rewrite(file, file.text).bytes).toEqual(file.bytes);

        const old = Array.from(file.text)
          .slice(length, length + 2)
          .join('');
        if (old && old !== text)
          expect(edit(file, old, text, true).text).toBe(file.text.split(old).join(text));
      }),
      RUNS,
    );
  },
);

test('changing some lines leaves every line its own ending', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(ending, fc.boolean()), { minLength: 1 }), (lines) => {
      const render = (changed: boolean, lf: boolean) =>
        lines
          .map(([end, picked], index) => `${changed && picked ? 'new' : 'old'} ${index}${lf ? '\n' : end}`)
          .join('');
      const file = textFile(Buffer.from(render(false, false)), utf8);
      expect(rewrite(file, render(true, true)).raw).toBe(render(true, false));
    }),
    RUNS,
  );
});

test('lines added at the end take the ending of the last line', () => {
  expect(rewrite(textFile(Buffer.from('a\nb\r\nc'), utf8), 'a\nb\nc\nd\n').raw).toBe('a\nb\r\nc\r\nd\r\n');
});

test('bytes that cannot be decoded survive edits around them', () => {
  const junk = fc
    .uint8Array({ min: 0x80, maxLength: 6 })
    .map((bytes) => Buffer.from(bytes).toString('latin1'));
  fc.assert(
    fc.property(junk, junk, (left, right) => {
      const file = textFile(latin1(`${left}x=1${right}\nx=1${left}`), utf8);
      expect(edit(file, 'x=1', 'y=22', true).bytes).toEqual(latin1(`${left}y=22${right}\ny=22${left}`));
    }),
    RUNS,
  );
});

test('a change that would save a replacement character over unreadable bytes is refused', () => {
  const file = textFile(latin1('a\xffb\n'), utf8);
  expect(() => rewrite(file, 'A\ufffdB\n')).toThrow('not valid utf-8');
});

test('a character with two spellings in Shift-JIS keeps the one it had', () => {
  const file = textFile(latin1('\x87\x90 \x81\xe0 old'), codecFor('shift_jis'));
  expect(edit(file, '≒ ≒ old', '≒ ≒ new').bytes).toEqual(latin1('\x87\x90 \x81\xe0 new'));
});

test('changes far apart in a large file stay apart', () => {
  const rows = Array.from({ length: 150_000 }, (_, index) => `row ${index}${index % 2 ? '\n' : '\r\n'}`).join(
    '',
  );
  const file = textFile(Buffer.from(`first\n${rows}last\n`), utf8);
  const changed = rewrite(file, `new\n${file.text.replace('last', 'end')}`);
  expect(changed.raw === `new\nfirst\n${rows}end\n`).toBe(true);
  expect(diffBetween(file.text, changed.text)).toMatchObject({
    added: 2,
    removed: 1,
    hunks: [{ oldStart: 1 }, { oldStart: 149_999, newStart: 150_000 }],
  });
});

test('replace_all has a limit', () => {
  expect(() => edit(textFile(Buffer.alloc(20_001, 'a'), utf8), 'a', 'b', true)).toThrow('the limit is 20000');
});

test('overlapping matches are ambiguous', () => {
  expect(() => edit(textFile(Buffer.from('aaa'), utf8), 'aa', 'b')).toThrow('occurs 2 times');
});

test("a diff's hunks turn the old text into the new", () => {
  const lines = fc.array(fc.constantFrom('a', 'b', '', 'cc'), { maxLength: 20, size: 'max' });
  fc.assert(
    fc.property(lines, lines, lines, lines, (head, before, after, tail) => {
      const join = (all: string[]) => all.map((line) => `${line}\n`).join('');
      const result = [...head, ...before, ...tail];
      const { hunks } = diffBetween(join(result), join([...head, ...after, ...tail]));
      for (const { oldStart, lines } of hunks.toReversed()) {
        const without = (sign: string) =>
          lines.filter((line) => line[0] !== sign).map((line) => line.slice(1));
        expect(result.splice(oldStart - 1, without('+').length, ...without('-'))).toEqual(without('+'));
      }
      expect(result).toEqual([...head, ...after, ...tail]);
    }),
    RUNS,
  );
});

test('the diff of a large rewrite is cut, and still counts every line', () => {
  const lines = (word: string) => Array.from({ length: 1500 }, (_, index) => `${word} ${index}\n`).join('');
  const diff = diffBetween(lines('old'), lines('new'));
  expect(diff).toMatchObject({ added: 1500, removed: 1500, truncated: true });
  expect(diff.hunks.flatMap((hunk) => hunk.lines)).toHaveLength(400);
});
