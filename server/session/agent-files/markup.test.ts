import { expect, test } from 'vitest';
import { appliesTo, patternsOf } from '@/server/features/instructions/path-rules';
import { importsIn, withoutComments } from './markup';

test.each([
  ['See @a/b.md.', ['a/b.md']],
  ['(@a.md#part) and **@b.md**', ['a.md', 'b.md']],
  ['@README.mdを参照', ['README.md']],
  ['@my\\ notes.md', ['my notes.md']],
  ['"@a.md", [@b.md](b.md), _@c.md_ and see:@d.md', ['a.md', 'b.md', 'c.md', 'd.md']],
  ['@"my notes.md" and @docs\\a.md', ['my notes.md', 'docs/a.md']],
  ['`npm i\n@scope/a.js` https://example.com/@a.md', []],
  ['1. ```sh\n   @a.md\n   ```\n@b.md', ['b.md']],
  ['me@example.com `@a.md` ``a ` @b.md``', []],
  ['````\n```\n@a.md\n```\n````\n@b.md\n~~~sh\n@c.md', ['b.md']],
])('%j imports %j', (text, paths) => {
  expect(importsIn(text).map((spellings) => spellings.at(-1))).toEqual(paths);
});

test('comments go, except in code and where they never close', () => {
  const kept = '```html\n<!-- code -->\n```\n<!-- open\nrest';
  expect(withoutComments(`A\n<!-- one\ntwo --> \n${kept}`)).toBe(`A\n${kept}`);
});

test.each([
  ['src/**/*.{ts,tsx}', 'src/a/b.tsx', true],
  ['{src,lib}/**/*.ts', 'app/src/b.ts', false],
  ['*.md', 'docs/a.md', true],
  ['./docs', 'docs/a/b.md', true],
  ['cafe\u0301/**', 'caf\u00e9/a.ts', true],
  ['caf\u00e9/**', 'cafe\u0301/a.ts', true],
  ['src/*', 'src/a/b.ts', false],
  ['app/[id]/**', 'app/[id]/page.tsx', true],
])('the paths %j and the file %j: %j', (glob, path, fits) => {
  expect(appliesTo({ patterns: patternsOf([glob]) }, path)).toBe(fits);
});

test('braces make a thousand patterns at most', () => {
  expect(patternsOf(['{a,b}'.repeat(40)])).toHaveLength(1000);
});
