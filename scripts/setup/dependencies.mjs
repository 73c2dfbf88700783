import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { withLock } from '../lock.mjs';
import { exitStatus, outputOf, root, run, say } from '../processes.mjs';
import { needs, provide } from './system-packages.mjs';

/** @typedef {{ packages: Record<string, { version?: string, optional?: boolean }> }} LockFile */

const INSTALL_LOCK = join(root, '.cache', 'install-lock');

/** Installs the npm packages, unless those in the lock file are there and work with this Node. */
export async function installDependencies() {
  await withLock(INSTALL_LOCK, async () => {
    if (!matchesLockFile(root)) await installPackages();
    if (!sqliteLoads()) await buildSqlite();
  });
}

/** The same without SQLite, which a build does not load. */
export async function installBuildTools() {
  await withLock(INSTALL_LOCK, async () => {
    if (!matchesLockFile(root)) await installPackages();
  });
}

async function installPackages() {
  say('Installing npm packages.');
  // The build needs the development packages, which NODE_ENV=production would leave out.
  const wanted = ['--include=dev', '--include=optional'];
  // An npm command that runs this script hands its own options down.
  const here = ['--global=false', '--location=project', '--dry-run=false'];
  await run('npm', ['ci', ...wanted, ...here, '--ignore-scripts', '--no-audit', '--no-fund'], {
    env: { npm_config_allow_scripts: undefined },
  });
}

/**
 * Compares the lock file with npm's own record of what it installed, so an install by hand counts too.
 * @param {string} folder
 */
export function matchesLockFile(folder) {
  const record = join(folder, 'node_modules', '.package-lock.json');
  if (!existsSync(record)) return false;
  const installed = readPackages(record);
  return Object.entries(readPackages(join(folder, 'package-lock.json'))).every(([path, wanted]) => {
    const found = installed[path];
    // The empty path is Berth itself, and most optional packages are for other platforms.
    if (!found) return path === '' || wanted.optional === true;
    return found.version === wanted.version && existsSync(join(folder, path));
  });
}

/** @param {string} path */
function readPackages(path) {
  /** @type {LockFile} */
  const { packages } = JSON.parse(readFileSync(path, 'utf8'));
  return packages;
}

/** In a process of its own, since an addon that was built for another Node may crash the one that loads it. */
function sqliteLoads() {
  return outputOf(process.execPath, ['-e', "new (require('better-sqlite3'))(':memory:')"]) !== undefined;
}

/**
 * The folder that this Node was installed in, if it holds the headers of the same version.
 * @param {string} program
 * @param {string} version
 */
export function ownHeaders(program, version) {
  const prefix = dirname(dirname(program));
  const header = join(prefix, 'include', 'node', 'node_version.h');
  if (!existsSync(header)) return undefined;
  const parts = readFileSync(header, 'utf8').matchAll(/^#define NODE_(?:MAJOR|MINOR|PATCH)_VERSION (\d+)/gm);
  return [...parts].map(([, part]) => part).join('.') === version ? prefix : undefined;
}

/** It is the only package whose install script Berth needs. A compiler is wanted only if no ready build fits. */
async function buildSqlite() {
  say(
    `Preparing SQLite for Node ${process.versions.node}. If it has to be compiled, that takes a few minutes.`,
  );
  const rebuild = ['rebuild', 'better-sqlite3', '--ignore-scripts=false'];
  // node-gyp would download the headers, which fails behind many firewalls.
  const nodedir = ownHeaders(process.execPath, process.versions.node);
  const env = { JOBS: 'max', ...(nodedir && { npm_config_nodedir: nodedir }) };
  if ((await exitStatus('npm', rebuild, { env })) !== 0 && !needs.compiler.isMet()) {
    await provide([needs.compiler]);
    await run('npm', rebuild, { env });
  }
  if (!sqliteLoads()) throw new Error('SQLite could not be built for this Node. The output above says why.');
}
