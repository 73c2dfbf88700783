// The bundles that Node runs: the server's, and the programs inside a sandbox.
import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { root } from '../processes.mjs';

/**
 * package.json's `dependencies`. All but the last find a native addon, a program or a worker's script beside their
 * own files. The last is large, and loaded only by the back end that needs it.
 */
const UNBUNDLED = [
  'better-sqlite3',
  'sharp',
  '@vscode/ripgrep',
  'dockerode',
  'pino',
  '@kubernetes/client-node',
];

/** The package `debug` takes it if it happens to be installed, and does without. */
const LEFT_OUT = ['supports-color'];

/**
 * Zod would bring its messages in fifty languages, and set them up at each start.
 * @type {import('esbuild').Plugin}
 */
const englishZod = {
  name: 'english-zod',
  setup(bundler) {
    bundler.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
  },
};

/** @type {import('esbuild').BuildOptions} */
const FOR_NODE = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  // Bundled CommonJS packages still call `require` for Node's own modules.
  banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
  // Its default entry loads its parts in a way that a bundler cannot follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  plugins: [englishZod],
  logLevel: 'silent',
};

/**
 * @param {string} entry
 * @param {string} target
 * @param {string[]} [siblings] Other bundles in `dist/` that this one imports.
 */
export async function buildForServer(entry, target, siblings = []) {
  await build({
    ...FOR_NODE,
    entryPoints: [entry],
    outfile: target,
    external: [...UNBUNDLED, ...LEFT_OUT, ...siblings],
  });
}

/**
 * Playwright reads two files of its package by computed paths, which a bundler cannot follow.
 * @type {import('esbuild').Plugin}
 */
const wholePlaywright = {
  name: 'whole-playwright',
  setup(bundler) {
    bundler.onLoad({ filter: /playwright-core[\\/]lib[\\/]coreBundle\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replaceAll(
        /require\([\w.]+\.join\(packageRoot, "(\w+\.json)"\)\)/g,
        'require("../$1")',
      ),
    }));
  },
};

/**
 * The program that drives Chromium in a sandbox. It is slow to build, so it is no part of the executor's folder.
 * @param {string} target
 */
export async function buildBrowserDriver(target) {
  await build({
    ...FOR_NODE,
    entryPoints: ['server/executor/browser/main.ts'],
    outfile: target,
    plugins: [englishZod, wholePlaywright],
    // For other browsers and platforms, and for its test runner.
    external: ['chromium-bidi', 'electron', 'playwright', 'fsevents', ...LEFT_OUT],
    define: { __dirname: 'import.meta.dirname' },
    minifyWhitespace: true,
  });
}

export async function buildExecutor(folder = join(root, 'dist', 'executor')) {
  const { outputFiles } = await build({
    ...FOR_NODE,
    entryPoints: {
      executor: 'server/executor/main.ts',
      relay: 'server/executor/relay.ts',
      docker: 'server/executor/docker-command.ts',
      pdf: 'server/executor/pdf.ts',
    },
    outdir: folder,
    outExtension: { '.js': '.mjs' },
    loader: { '.node': 'binary' },
    write: false,
  });
  await mkdir(folder, { recursive: true });
  for (const { path, contents } of outputFiles) {
    // Renamed into place, because a server or another build may be reading the folder.
    const draft = `${path}.${randomUUID()}`;
    await writeFile(draft, contents);
    await rename(draft, path);
  }
}
