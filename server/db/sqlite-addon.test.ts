import { expect, test } from 'vitest';
import { requireSoundSqlite } from './sqlite-addon';

const withHooks = () => Buffer.from('\0_ZN4node28RemoveEnvironmentCleanupHookEPN2v87IsolateEPFvPvES3_\0');
const without = () => Buffer.from('\0_ZN4node25AddEnvironmentCleanupHookEPN2v87IsolateEPFvPvES3_\0');

test.each([
  ['24.19.0', '24.22'],
  ['24.21.1', '24.22'],
  ['26.3.1', '26.4'],
])('Node %s is refused with an addon that it would abort in, and %s is named', (version, remedy) => {
  expect(() => requireSoundSqlite(version, withHooks)).toThrow(`Install Node.js ${remedy} or later`);
  expect(() => requireSoundSqlite(version, without)).not.toThrow();
});

test.each(['20.20.2', '22.23.2', '24.22.0', '26.10.0'])('Node %s takes any addon', (version) => {
  expect(() => requireSoundSqlite(version, withHooks)).not.toThrow();
});
