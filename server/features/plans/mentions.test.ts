import { expect, test } from 'vitest';
import { mentionsIn } from './mentions';

const repository = [
  'README.md',
  'docs/README.md',
  'src/bill.js',
  'src/bill.json',
  'src/a/index.ts',
  'src/b/index.ts',
  'app/[id]/page.tsx',
  'app/layout.tsx',
  'notes/my plan.txt',
  'src/größe.ts',
  'scripts/test',
  '.env.example',
];

test.each([
  ['Edit `src/bill.js`.', 'src/bill.js', 'file'],
  ['Edit src/bill.js.', 'src/bill.js', 'file'],
  ['See **/workspace/src/bill.js:12**', 'src/bill.js', 'file'],
  ['[the bill](./src/bill.js)', 'src/bill.js', 'file'],
  ['Edit bill.js', 'src/bill.js', 'file'],
  ['Edit src/bill.json', 'src/bill.js', 'no'],
  ['Edit lib/src/bill.js', 'src/bill.js', 'no'],
  ['Edit index.ts', 'src/a/index.ts', 'no'],
  ['Edit a/index.ts', 'src/a/index.ts', 'file'],
  ['Edit README.md', 'README.md', 'file'],
  ['Edit README.md', 'docs/README.md', 'no'],
  ['Edit docs/README.md', 'README.md', 'no'],
  ['Edit `app/[id]/page.tsx`', 'app/[id]/page.tsx', 'file'],
  ['Edit `app/[id]/page.tsx`', 'app/layout.tsx', 'no'],
  ['Edit "notes/my plan.txt"', 'notes/my plan.txt', 'file'],
  ['Ändere src/größe.ts', 'src/größe.ts', 'file'],
  ['Add it to .env.example', '.env.example', 'file'],
  ['Then test it', 'scripts/test', 'no'],
  ['Rewrite the docs', 'docs/README.md', 'no'],
  ['Rewrite docs/', 'docs/README.md', 'folder'],
  ['Rewrite `docs/*.md`', 'docs/README.md', 'folder'],
  ['Tidy src/a', 'src/a/index.ts', 'folder'],
  ['Work in /workspace/ and ./', 'README.md', 'no'],
])('"%s" names %s as: %s', (plan, path, named) => {
  expect(mentionsIn(plan, repository)(path)).toBe(named);
});
