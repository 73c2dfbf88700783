// What can be told without installing. `npm run test:shipping` installs the package and runs it.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { root } from '../processes.mjs';
import { importedPackages, thirdPartyNotices } from './notices.mjs';

const run = async (command, ...args) => (await promisify(execFile)(command, args, { cwd: root })).stdout;
const read = (path) => readFileSync(join(root, path), 'utf8');
const manifest = JSON.parse(read('package.json'));
let bundles;

beforeAll(async () => {
  await run(process.execPath, 'scripts/build.mjs', 'server', 'executor');
  bundles = ['dist', 'dist/executor'].flatMap((folder) =>
    readdirSync(join(root, folder))
      .filter((name) => /\.m?js$/.test(name))
      .map((name) => `${folder}/${name}`),
  );
});

test('the tarball holds every file that the server reads, and no source', async () => {
  const [{ files }] = JSON.parse(await run('npm', 'pack', '--dry-run', '--ignore-scripts', '--json'));
  const packed = files.map(({ path }) => path);
  const named = [
    ...bundles
      .map(read)
      .join()
      .matchAll(/packageFile\(((?:"[^"]+"(?:, )?)+)/g),
  ].map(([, parts]) => [...parts.matchAll(/"([^"]+)"/g)].map(([, part]) => part).join('/'));
  expect(named).toContain('docker/sandbox');
  // The web app is there only after a full build, which this test does not wait for.
  const wanted = [...named.filter((path) => path !== 'dist/web'), manifest.bin.berth, 'LICENSE'];
  const isPacked = (path) => packed.some((file) => file === path || file.startsWith(`${path}/`));
  expect(wanted.filter((path) => !isPacked(path))).toEqual([]);
  expect(packed.filter((path) => /\.(tsx?|map)$|(^|\/)\.env$/.test(path))).toEqual([]);
});

test('the dependencies are exactly the packages that the bundles load', async () => {
  // ripgrep is a program, found by its path.
  const loaded = new Set([...(await importedPackages(bundles)), '@vscode/ripgrep']);
  // Playwright asks for it only if a proxy demands Negotiate, which a sandbox's never does.
  loaded.delete('kerberos');
  expect([...loaded].sort()).toEqual(Object.keys(manifest.dependencies).sort());
});

test('every bundled package has a notice, and none has a licence that binds Berth', async () => {
  const notices = await thirdPartyNotices();
  const headers = bundles
    .map(read)
    .join()
    .matchAll(/^\/\/ \S*node_modules\/((?:@[^/]+\/)?[^/]+)\//gm);
  const bundled = new Set([...headers].map(([, name]) => name));
  expect(bundled).toContain('hono');
  const inBrowser = ['monaco-editor', 'react-dom', 'tailwindcss', '@xterm/xterm'];
  expect([...bundled, ...inBrowser].filter((name) => !notices.includes(`\n${name} `))).toEqual([]);
  expect(notices).toContain(read('node_modules/hono/LICENSE').trim());
  expect(notices.match(/^\S+ \d\S* \((A|L)?GPL.*\)$/gm)).toBeNull();
});
