import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { faultOfName, nameFrom, requirePattern } from './names';

const id = '0a1b2c3d';

test('git takes every name that Berth takes', () => {
  const piece = fc.constantFrom(...'a b é 设 / / . - @ { } $ " ~ * .lock HEAD'.split(' '), ' ');
  const names = fc
    .sample(fc.array(piece, { maxLength: 5 }), { seed: 1, numRuns: 300 })
    .map((all) => all.join(''));
  const taken = [...new Set(names)].filter((name) => !faultOfName(name));
  expect(taken.length).toBeGreaterThan(20);
  const env = { PATH: process.env.PATH };
  expect(
    taken.filter(
      (name) => spawnSync('git', ['check-ref-format', '--branch', name], { env, cwd: '/' }).status !== 0,
    ),
  ).toEqual([]);
});

test.each([
  [
    '{user}/{issue}-{title}',
    { user: 'Zoë O’Neil', issue: '12', title: 'Fix: `a..b` & c!' },
    'zoe-o-neil/12-fix-a-b-c',
  ],
  ['{user}/{issue}-{title}', { user: 'Ada' }, `ada/${id}`],
  ['{user}/{issue}-{id}-{title}', { user: '!!!' }, id],
  ['fix/{id}-{issue}_x', {}, `fix/${id}_x`],
  ['{title}', { title: '修复登录'.repeat(20) }, '修复登录'.repeat(4).slice(0, 13)],
  ['{title}', { title: 'Main' }, `main-${id}`],
  ['{user}/{id}', { user: 'Main' }, `main-${id}`],
  ['{user}/x', { user: 'Origin' }, `origin-x-${id}`],
])('the pattern %s with %j gives a free and valid name', (pattern, parts, name) => {
  expect(nameFrom(pattern, { id, ...parts }, ['main'])).toBe(name);
});

test.each([
  ['{name}/{id}', 'has "{name}"'],
  ['x/{id', 'has "{id"'],
  ['work', 'needs a part that differs'],
  ['my work/{id}', 'cannot contain spaces'],
  ['{id}.lock', 'ends with ".lock"'],
])('the pattern %s is refused by its cause', (pattern, cause) => {
  expect(() => requirePattern(pattern)).toThrow(cause);
});
