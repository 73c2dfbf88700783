import { expect, it } from 'vitest';
import { searchLines } from './search-lines';

it("links each line to its file, from the agent's working directory", () => {
  const text = 'a.ts\n1-before\n2:hit\n--\n9:again\n2024-01-05.md\n3:x\n[There is more.]';
  expect(
    searchLines(text, '/workspace/src').map(({ label, file }) => [label, file?.path, file?.line]),
  ).toEqual([
    ['a.ts', 'src/a.ts', undefined],
    ['before', 'src/a.ts', 1],
    ['hit', 'src/a.ts', 2],
    ['--', undefined, undefined],
    ['again', 'src/a.ts', 9],
    ['2024-01-05.md', 'src/2024-01-05.md', undefined],
    ['x', 'src/2024-01-05.md', 3],
    ['[There is more.]', undefined, undefined],
  ]);
});

it('links names and counts, but nothing outside the workspace', () => {
  const paths = searchLines('01-intro/Makefile\nb c.ts:4\n/etc/hosts', '/workspace').map(
    ({ file }) => file?.path,
  );
  expect(paths).toEqual(['01-intro/Makefile', 'b c.ts', undefined]);
});
