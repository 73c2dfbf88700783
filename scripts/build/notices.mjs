// Bundling drops other people's licence files, and most licences ask that every copy carry theirs.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { root } from '../processes.mjs';

export const NOTICES_FILE = 'dist/THIRD-PARTY-NOTICES.txt';

const SOURCE_FOLDERS = ['app', 'components', 'lib', 'server'];
const LEGAL_FILE = /^(licen[cs]e|copying|notice|third-?party-?notices)([._-](?!.*\.[cm]?[jt]s$).*)?$/i;
/** Packages that hold copies of others, each with its own licence. */
const VENDORED = new Map([['next', 'dist/compiled']]);

const PREFACE = `Berth's server, executor and web app are bundles, which hold code from the packages below.
The list has every package that Berth's source imports and all that those depend on, so not all of it is shipped.
Packages that npm installs beside Berth bring their own licences.`;

/**
 * @typedef {object} Manifest
 * @property {string} name
 * @property {string} version
 * @property {string} [license]
 * @property {string | { name: string }} [author]
 * @property {Record<string, string>} [dependencies]
 * @property {Record<string, string>} [peerDependencies]
 * @property {Record<string, { optional?: boolean }>} [peerDependenciesMeta]
 */

export async function thirdPartyNotices() {
  /** @type {Map<string, Set<string>>} */
  const packagesByText = new Map();
  for (const [folder, manifest] of await bundledPackages()) {
    const text = legalText(folder, manifest);
    const title = `${manifest.name} ${manifest.version} (${manifest.license ?? 'see below'})`;
    packagesByText.set(text, (packagesByText.get(text) ?? new Set()).add(title));
  }
  const sections = [...packagesByText].map(([text, titles]) => `${[...titles].sort().join('\n')}\n\n${text}`);
  return `${[PREFACE, ...sections.sort()].join(`\n\n${'='.repeat(80)}\n`)}\n`;
}

/** The package that an import names, unless it is a file of Berth's or a module of Node's. */
function packageOf(/** @type {string} */ specifier) {
  return isBuiltin(specifier) ? undefined : /^(@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/.exec(specifier)?.[0];
}

/**
 * The packages that these files import.
 * @param {string[]} files Relative to the root.
 */
export async function importedPackages(files) {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: files,
    bundle: true,
    external: ['*'],
    format: 'esm',
    platform: 'node',
    outdir: 'unused',
    write: false,
    metafile: true,
    logLevel: 'silent',
  });
  const imports = Object.values(metafile.outputs).flatMap((output) => output.imports);
  return new Set(imports.flatMap(({ path }) => packageOf(path) ?? []));
}

/** By folder. Next.js does not say what it bundled, so this follows imports and then manifests. */
async function bundledPackages() {
  const sources = SOURCE_FOLDERS.flatMap((folder) =>
    filesUnder(join(root, folder)).filter((file) => /(?<!\.test|\.d)\.(tsx?|css)$/.test(file)),
  );
  const installedBeside = manifestIn(root).dependencies ?? {};
  /** @type {Map<string, Manifest>} */
  const found = new Map();

  /**
   * @param {string} name
   * @param {string} from
   */
  function visit(name, from) {
    const folder = locate(name, from);
    if (found.has(folder)) return;
    const manifest = manifestIn(folder);
    found.set(folder, manifest);
    const { dependencies = {}, peerDependencies = {}, peerDependenciesMeta = {} } = manifest;
    const peers = Object.keys(peerDependencies).filter((peer) => !peerDependenciesMeta[peer]?.optional);
    for (const next of [...Object.keys(dependencies), ...peers]) visit(next, folder);
  }

  for (const name of await importedPackages(sources)) if (!(name in installedBeside)) visit(name, root);
  return found;
}

/**
 * As Node would. `require.resolve` cannot, since many packages do not export their manifest.
 * @param {string} name
 * @param {string} from
 * @returns {string}
 */
function locate(name, from) {
  const folder = join(from, 'node_modules', name);
  if (existsSync(folder)) return folder;
  if (dirname(from) === from) throw new Error(`The package ${name} is not installed. Run: npm ci`);
  return locate(name, dirname(from));
}

/**
 * @param {string} folder
 * @param {Manifest} manifest
 */
function legalText(folder, { name, license, author }) {
  const vendored = VENDORED.get(name);
  const files = [
    ...readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(folder, entry.name)),
    ...(vendored ? filesUnder(join(folder, vendored)) : []),
  ].filter((file) => LEGAL_FILE.test(file.slice(dirname(file).length + 1)));
  const texts = new Set(files.sort().map((file) => readFileSync(file, 'utf8').replaceAll('\r', '').trim()));
  if (texts.size > 0) return [...texts].join(`\n\n${'-'.repeat(80)}\n`);
  if (!license) throw new Error(`The package ${name} names no licence, so Berth cannot ship it.`);
  const holder = (typeof author === 'string' ? author : author?.name) ?? `the authors of ${name}`;
  return `By ${holder}, under the licence ${license}. The package holds no licence file.`;
}

/** @param {string} folder */
function filesUnder(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}

/**
 * @param {string} folder
 * @returns {Manifest}
 */
function manifestIn(folder) {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
}
