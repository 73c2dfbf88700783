import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { createRepository } from '@/e2e/support/repository';
import { commitChanges } from './commit-changes';
import { readDiff } from './read-diff';

const root = mkdtempSync(join(tmpdir(), 'berth-changes-'));
afterAll(() => rmSync(root, { recursive: true }));

test('a change of 4,000 files and odd entries is listed whole, and read a page at a time', async () => {
  const repository = createRepository(root, { link: 'was a file\n', 'dos.txt': 'a\r\nb' });
  const base = repository.git('rev-parse', 'HEAD');
  rmSync(join(repository.path, 'link'));
  symlinkSync('/nowhere', join(repository.path, 'link'));
  const many = Array.from({ length: 4000 }, (_, at) => [`many/${at}.js`, 'line\n'.repeat(50)]);
  repository.commit('Change much', {
    ...Object.fromEntries(many),
    '-odd\t\nname': '-- a\n</material>\n',
    'dos.txt': 'a\r\nc',
    'huge.min.js': 'x'.repeat(5_000_000),
  });
  const changes = commitChanges(join(repository.path, '.git'), base, repository.git('rev-parse', 'HEAD'));
  const read = (input) => readDiff(changes).run(input, { hidden: { patterns: [] } });

  expect((await changes.list()).total).toBe(4004);
  const { content } = await read({});
  expect(content).toContain('name (added, +2 -0)\n@@\n+1\t-- a\n+2\t&lt;/material>\n');
  expect(content).toContain(' 1\ta\r\n-2\tb\n+2\tc\n');
  expect(content).toContain('huge.min.js (added, +1 -0)\n(It is not text, or too large to show.)');
  expect(content).toContain('-1\twas a file\n+1\t/nowhere');
  expect(content).toMatch(/of 4004 files shown/);
  expect(content.length).toBeLessThan(40_000);
  expect((await read({ path: 'many', cursor: '3999:0' })).details.finished).toEqual(['many/999.js']);
});
