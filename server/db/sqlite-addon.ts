import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

/**
 * Compiled against the headers of Node 24.19 or 26.4 and later, the addon calls this whenever a statement is
 * collected. By major version, the first minor in which that call does not abort the process.
 */
const CALL = 'RemoveEnvironmentCleanupHook';
const SAFE_FROM = new Map([
  [24, 22],
  [26, 4],
]);

function readAddon(): Buffer {
  return readFileSync(
    createRequire(import.meta.url).resolve('better-sqlite3/build/Release/better_sqlite3.node'),
  );
}

/** The abort would come at some later garbage collection, with no message that names the cause. */
export function requireSoundSqlite(version = process.versions.node, addon = readAddon): void {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  const safeFrom = SAFE_FROM.get(major) ?? 0;
  if (minor >= safeFrom || !addon().includes(CALL)) return;
  throw new Error(
    `Node.js ${version} has a fault that would crash Berth: it aborts in SQLite's addon as that was compiled here. ` +
      `Install Node.js ${major}.${safeFrom} or later, from https://nodejs.org/en/download`,
  );
}
