import { chmodSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { claimDataFolder } from './data-folder';

test.each([
  ['an empty folder is closed to other users', 0o755, [], ['700']],
  [
    "in a folder that holds more, only Berth's own is",
    0o755,
    ['berth.db', 'notes.txt'],
    ['755', '600', '644'],
  ],
  ['a folder that is for everybody stays so', 0o1777, [], ['1777']],
])('%s', (_name, mode, names, modes) => {
  const folder = mkdtempSync(join(tmpdir(), 'berth-folder-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  chmodSync(folder, mode);
  const files = names.map((name) => join(folder, name));
  for (const file of files) {
    writeFileSync(file, '');
    chmodSync(file, 0o644);
  }
  claimDataFolder(folder)();
  expect([folder, ...files].map((path) => (statSync(path).mode & 0o7777).toString(8))).toEqual(modes);
});
