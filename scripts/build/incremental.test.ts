import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { buildIfStale } from './incremental.mjs';

let root;
let part;
const write = (path, text) => writeFileSync(join(root, path), text);
const built = () => readdirSync(join(root, 'dist/site'));

beforeEach(() => {
  vi.spyOn(console, 'log').mockImplementation(() => {});
  root = mkdtempSync(join(tmpdir(), 'berth-build-'));
  mkdirSync(join(root, 'src'));
  write('src/page.ts', 'one');
  const build = vi.fn(async (target) => {
    mkdirSync(target);
    writeFileSync(join(target, readFileSync(join(root, 'src/page.ts'), 'utf8')), '');
  });
  part = { name: 'site', inputs: ['src', 'absent'], output: 'dist/site', build };
});
afterEach(() => rmSync(root, { recursive: true }));

/** Another process that builds the part by running this code. */
function buildElsewhere(code) {
  const script = `
    import fs from 'node:fs';
    import { buildIfStale } from ${JSON.stringify(new URL('./incremental.mjs', import.meta.url).href)};
    await buildIfStale({ ...${JSON.stringify(part)}, build: async (target) => { ${code} } }, '.');`;
  return promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { cwd: root });
}

it('skips a part whose inputs have the same content, whatever happened to its tests', async () => {
  await buildIfStale(part, root);
  write('src/page.ts', 'one');
  write('src/page.test.ts', 'new');
  await buildIfStale(part, root);
  expect(part.build).toHaveBeenCalledOnce();
});

it('replaces the whole output when an input changes', async () => {
  await buildIfStale(part, root);
  write('src/page.ts', 'two');
  await buildIfStale(part, root);
  expect(built()).toEqual(['two']);
});

it('builds again when the output was deleted', async () => {
  await buildIfStale(part, root);
  rmSync(join(root, 'dist'), { recursive: true });
  await buildIfStale(part, root);
  expect(built()).toEqual(['one']);
});

it('keeps the last good output when a build is killed, and takes over its lock', async () => {
  await buildIfStale(part, root);
  write('src/page.ts', 'two');
  await expect(
    buildElsewhere("fs.mkdirSync(target); process.kill(process.pid, 'SIGKILL');"),
  ).rejects.toThrow();
  expect(built()).toEqual(['one']);
  await buildIfStale(part, root);
  expect(built()).toEqual(['two']);
});

it('builds once when several processes ask together', async () => {
  const code =
    "fs.appendFileSync('builds', 'x'); for await (const _ of process.stdin); fs.mkdirSync(target);";
  const builds = [1, 2, 3, 4].map(() => buildElsewhere(code));
  // Each says that it builds, or that it waits. Only then may a build end.
  await Promise.all(builds.map(({ child }) => once(child.stdout, 'data')));
  for (const { child } of builds) child.stdin.end();
  await Promise.all(builds);
  expect(readFileSync(join(root, 'builds'), 'utf8')).toBe('x');
});
