import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { matchesLockFile, ownHeaders } from './dependencies.mjs';
import { needs, provide } from './system-packages.mjs';

let folder;
beforeEach(() => {
  vi.spyOn(console, 'log').mockImplementation(() => {});
  folder = mkdtempSync(join(tmpdir(), 'berth-setup-'));
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

describe('installed npm packages', () => {
  const locked = {
    '': {},
    'node_modules/a': { version: '2.0.0' },
    'node_modules/a-darwin': { optional: true },
  };

  function matches(installed) {
    writeFileSync(join(folder, 'package-lock.json'), JSON.stringify({ packages: locked }));
    mkdirSync(join(folder, 'node_modules/a'), { recursive: true });
    if (installed) {
      writeFileSync(join(folder, 'node_modules/.package-lock.json'), JSON.stringify({ packages: installed }));
    }
    return matchesLockFile(folder);
  }

  it("are current without other platforms' packages", () => {
    expect(matches({ 'node_modules/a': { version: '2.0.0' } })).toBe(true);
  });

  it.each([
    ['the install never finished', undefined],
    ['one was left out', {}],
    ['one has another version', { 'node_modules/a': { version: '1.0.0' } }],
  ])('are stale when %s', (_case, installed) => {
    expect(matches(installed)).toBe(false);
  });
});

describe('a missing system package', () => {
  const program = (name, script) =>
    writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const aptCalls = () => readFileSync(join(folder, 'calls'), 'utf8');
  const installed = { what: 'a tool', packages: ['tool'], isMet: () => aptCalls().includes('install') };

  beforeEach(() => {
    vi.stubEnv('PATH', folder);
    writeFileSync(join(folder, 'calls'), '');
    program('apt-get', `echo "$*" >> '${folder}/calls'; [ "$1" != update ]`);
  });

  it('is installed for root, even if the update partly fails', async () => {
    await provide([installed], { hasApt: true, isRoot: true });
    expect(aptCalls()).toMatch(/^update\n.*install -y --no-install-recommends tool\n$/);
  });

  it('stops anyone else with the command to run', async () => {
    await expect(provide([needs.bubblewrap], { hasApt: true, isRoot: false })).rejects.toThrow(
      'sudo apt-get update; sudo apt-get install -y --no-install-recommends bubblewrap',
    );
    expect(aptCalls()).toBe('');
  });

  it('stops root too if the install did not bring it', async () => {
    await expect(provide([needs.bubblewrap], { hasApt: true, isRoot: true })).rejects.toThrow('lacks');
  });

  it('does not stop the start if it is optional', async () => {
    const optional = { ...needs.bubblewrap, optional: true };
    await expect(provide([optional], { hasApt: false, isRoot: true })).resolves.toBeUndefined();
    expect(aptCalls()).toBe('');
  });
});

it("SQLite is built against the headers beside Node, if they are that Node's", () => {
  const node = join(folder, 'bin', 'node');
  expect(ownHeaders(node, '20.20.2')).toBeUndefined();
  mkdirSync(join(folder, 'include/node'), { recursive: true });
  writeFileSync(
    join(folder, 'include/node/node_version.h'),
    '#define NODE_MAJOR_VERSION 20\n#define NODE_MINOR_VERSION 20\n#define NODE_PATCH_VERSION 2\n',
  );
  expect(ownHeaders(node, '20.20.2')).toBe(folder);
  expect(ownHeaders(node, '22.1.0')).toBeUndefined();
});
