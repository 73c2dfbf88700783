import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

function check(files) {
  const project = mkdtempSync(join(tmpdir(), 'berth-circles-'));
  onTestFinished(() => rmSync(project, { recursive: true }));
  for (const top of ['app', 'components', 'lib', 'server']) mkdirSync(join(project, top));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(project, path)), { recursive: true });
    writeFileSync(join(project, path), text);
  }
  return spawnSync(process.execPath, ['scripts/folder-circles.mjs', project], { encoding: 'utf8' });
}

test('a circle of folders is named once, though no file is in one', () => {
  const { status, stderr } = check({
    'server/features/a/deep/one.ts': "import type { B } from '@/server/features/b';",
    'server/features/b/index.ts': "export { c } from '../c/two';",
    'server/features/c/three.ts': "await import('@/server/features/a/four');",
  });
  expect(status).toBe(1);
  expect(stderr.split('\n').map((line) => line.trim())).toEqual([
    'Folders import each other:',
    'server/features/a/deep/one.ts imports @/server/features/b',
    'server/features/b/index.ts imports ../c/two',
    'server/features/c/three.ts imports @/server/features/a/four',
    '',
  ]);
});

test('a folder and its own subfolder make no circle, and neither does a test', () => {
  const { status, stderr } = check({
    'server/a/one.ts': "import './inner/two'; import '@/server/b/three';",
    'server/a/inner/two.ts': "import '../four';",
    'server/b/three.test.ts': "import '@/server/a/one';",
  });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
});
