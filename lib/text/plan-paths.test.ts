import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planPaths } from '@/lib/protocol/plan-paths';
import { coveredBy, globOf } from './plan-paths';

test.each([
  ['src/**', ['src/a.ts', 'src/.env', 'src/a/b\nc.ts'], ['src2/a.ts', 'lib/src/a.ts', 'SRC/a.ts']],
  ['src', ['src', 'src/a/b.ts'], ['src.ts', 'a/src/b.ts']],
  ['./src/', ['src/a/b.ts'], ['a.ts']],
  ['/workspace/src/*', ['src/a.ts'], ['src/a/b.ts']],
  ['*.md', ['README.md', '.a.md'], ['docs/a.md', 'a.md/evil.sh']],
  ['**/*.test.{ts,tsx}', ['a.test.ts', 'a/b/c.test.tsx'], ['a.test.js', 'a.ts']],
  ['{src,test/{unit,e2e}}/a.[jt]s', ['src/a.js', 'test/e2e/a.ts'], ['test/a.ts', 'src/a.rs']],
  ['app/(shop)/[id]/**', ['app/(shop)/[id]/page.tsx'], ['app/shop/[id]/page.tsx']],
  ['docs/cafe\u0301.md', ['docs/caf\u00e9.md'], ['docs/cafe.md']],
  ['**', ['a', '.github/workflows/ci.yml'], []],
])('%s covers its files and no others', (glob, inside, outside) => {
  const covers = coveredBy(planPaths.parse([glob]));
  expect([...inside, ...outside].filter(covers)).toEqual(inside);
});

test.each([
  [[''], 'is empty'],
  [['/etc/passwd'], 'is absolute'],
  [['C:/src'], 'is absolute'],
  [['src/../.github'], 'has . or ..'],
  [['{src,..}/a'], 'has . or ..'],
  [['!src/secret.ts'], 'excludes'],
  [['src\\cart'], 'backslash'],
  [['src/{a,b'], 'not closed'],
  [['src/**.ts'], '** inside a name'],
  [['src/@(a|b).ts'], 'parentheses'],
  [['src/a\u202e.ts'], 'control character'],
  [['{a,b}'.repeat(50)], 'more than 16 alternatives'],
  [['a'.repeat(301)], 'over 300 characters'],
  [[], 'at least one'],
  [Array.from({ length: 101 }, (_none, at) => `file-${at}`), 'at most 100'],
])('bad paths are refused with the cause (%#)', (globs, cause) => {
  expect(planPaths.safeParse(globs).error?.issues[0]?.message).toContain(cause);
});

test('the glob that is offered for a file is valid, and covers it', () => {
  const characters = fc.constantFrom(...Array.from('ab.é *?[]{},()|!@~:\\\n\u202e-'));
  const name = fc.string({ unit: characters, minLength: 1 }).filter((text) => text !== '.' && text !== '..');
  const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
  fc.assert(
    fc.property(path, (file) => coveredBy(planPaths.parse([globOf(file)]))(file)),
    { seed: 1, numRuns: 1000 },
  );
});
