import { chmodSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageProgram, root, run } from '../processes.mjs';
import { buildIfStale } from './incremental.mjs';

const SHARED_INPUTS = ['lib', 'package-lock.json', 'tsconfig.base.json', 'scripts/build/parts.mjs'];
const BUNDLE_INPUTS = ['scripts/build/bundles.mjs', ...SHARED_INPUTS];

// Imported late: this file is loaded before the packages are installed.
const bundles = () => import('./bundles.mjs');

/** @typedef {import('./incremental.mjs').Part & { builtWith?: string }} Part */

/**
 * `dist/NAME.js`, which is built with the server.
 * @param {string} name
 * @param {string} entry
 * @returns {Part}
 */
function serverBundle(name, entry) {
  return {
    name,
    builtWith: 'server',
    inputs: ['server', ...BUNDLE_INPUTS],
    output: `dist/${name}.js`,
    build: async (target) => (await bundles()).buildForServer(entry, target),
  };
}

/** Each is loaded only when needed, so that neither a command nor a worker thread waits for the whole server. */
const SERVER_BUNDLES = [
  serverBundle('serve', 'server/cli/serve.ts'),
  serverBundle('operate', 'server/cli/operate.ts'),
  serverBundle('replay', 'server/features/rules/replay/worker.ts'),
  serverBundle('copy-database', 'server/features/operations/backup/copy-worker.ts'),
  serverBundle('markdown', 'server/features/web/markdown-worker.ts'),
];

/** @type {Part[]} */
const parts = [
  ...SERVER_BUNDLES,
  {
    name: 'command',
    builtWith: 'server',
    inputs: ['server', ...BUNDLE_INPUTS],
    output: 'dist/berth.js',
    async build(target) {
      const siblings = SERVER_BUNDLES.map(({ name }) => `./${name}.js`);
      await (await bundles()).buildForServer('server/cli/berth.ts', target, siblings);
      writeFileSync(target, `#!/usr/bin/env node\n${readFileSync(target, 'utf8')}`);
      chmodSync(target, 0o755);
    },
  },
  {
    name: 'executor',
    inputs: ['server/executor', 'server/platform/encoding.ts', ...BUNDLE_INPUTS],
    output: 'dist/executor',
    build: async (target) => (await bundles()).buildExecutor(target),
  },
  {
    name: 'browser',
    builtWith: 'executor',
    inputs: ['server/executor/browser', ...BUNDLE_INPUTS],
    output: 'dist/browser.mjs',
    build: async (target) => (await bundles()).buildBrowserDriver(target),
  },
  {
    name: 'web',
    inputs: [
      'app',
      'components',
      'public',
      'instrumentation-client.ts',
      'next.config.mjs',
      'postcss.config.mjs',
      'tsconfig.json',
      ...SHARED_INPUTS,
    ],
    output: 'dist/web',
    async build(target) {
      await run(packageProgram('next'), ['build'], {
        env: { NEXT_TELEMETRY_DISABLED: '1', NODE_ENV: 'production' },
      });
      cpSync(join(root, 'out'), target, { recursive: true });
    },
  },
];

/** @param {Part} part */
const nameOf = (part) => part.builtWith ?? part.name;

/** @param {string[]} [names] Every part, if none is named. */
export async function build(names = []) {
  const known = [...new Set(parts.map(nameOf))];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new Error(`There is no part named "${unknown}". The parts are: ${known.join(', ')}.`);
  for (const part of parts)
    if (names.length === 0 || names.includes(nameOf(part))) await buildIfStale(part, root);
}
