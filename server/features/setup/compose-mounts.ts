// A compose service's volumes, and the files that it gets from the repository. Nothing of the host is ever mounted.
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { z } from 'zod';
import type { TreeEntry } from '@/server/projects/mirror-objects';
import type { ServiceSpec } from '@/server/sandbox/services';
import {
  type ComposeModel,
  type Definition,
  type Layer,
  listOf,
  pathInRepository,
  quoted,
  shortFor,
} from './compose-model';

export const MAX_MOUNTED_FILES = 200;
const MAX_MOUNTS = 64;
/** Often mounted for the time zone. A service does as well without. */
const CLOCK_FILES = ['/etc/localtime', '/etc/timezone'];
const PLACEHOLDER = /(^|\/)\.(gitkeep|keep|gitignore)$/;
const MANIFESTS = [
  'package.json',
  'pyproject.toml',
  'requirements.txt',
  'go.mod',
  'Cargo.toml',
  'Gemfile',
  'composer.json',
  'pom.xml',
  'mix.exs',
];

export const flag = z.stringbool({
  truthy: ['true', 'yes', 'y', 'on'],
  falsy: ['false', 'no', 'n', 'off'],
  error: 'It must be true or false',
});

/** A file of the repository, or a text that the compose file itself gives. */
export type MountedFile = { target: string; from: TreeEntry } | { target: string; text: string };

interface Mounts extends Pick<ServiceSpec, 'volumes' | 'tmpfs'> {
  files: MountedFile[];
}

function longForm(short: unknown): unknown {
  if (typeof short !== 'string') return short;
  const [, source, target = short, mode = ''] =
    /^((?:[a-z]:(?=\\|\/.*:\/))?[^:]*):([^:]*)(?::(.*))?$/i.exec(short) ?? [];
  const type = source && /^[.~]|[/\\]/.test(source) ? 'bind' : 'volume';
  return { type, source, target, read_only: String(mode.split(',').includes('ro')) };
}

const absolute = z
  .string()
  .startsWith('/')
  .transform((path) => posix.resolve(path));
const mounts = z
  .array(
    z.preprocess(
      longForm,
      z.object({
        type: z.enum(['volume', 'bind', 'tmpfs']).default('volume'),
        source: z.string().default(''),
        target: absolute,
        read_only: flag.default(false),
        volume: z.object({ subpath: z.never('Berth does not support it').optional() }).nullish(),
      }),
    ),
  )
  .max(MAX_MOUNTS);
const grants = z.array(shortFor('source', z.object({ source: z.string(), target: z.string().optional() })));

/** Whether it runs the repository's own code from a mount, as an application does. */
export async function mountsSource(model: ComposeModel, definition: Definition): Promise<boolean> {
  for (const { item, layer } of definition.all('volumes', mounts)) {
    const path = item.type === 'bind' ? pathInRepository(layer.folder, item.source) : undefined;
    if (path === '.') return true;
    if (path === undefined) continue;
    for (const name of MANIFESTS)
      if (typeof (await model.files.locate(`${path}/${name}`)) === 'object') return true;
  }
  return false;
}

export async function mountsOf(model: ComposeModel, definition: Definition): Promise<Mounts> {
  const tmpfs = definition.all(
    'tmpfs',
    listOf(
      z
        .string()
        .transform((path) => path.split(':')[0] ?? '')
        .pipe(absolute),
    ),
  );
  const found: Mounts = { volumes: [], tmpfs: tmpfs.map(({ item }) => item), files: [] };
  // A later file's mount replaces an earlier one at the same place.
  const byTarget = new Map(definition.all('volumes', mounts).map((mount) => [mount.item.target, mount]));
  for (const { item, layer } of byTarget.values()) {
    const { type, source, target, read_only: readOnly } = item;
    if (type === 'tmpfs') found.tmpfs.push(target);
    else if (type === 'volume') {
      if (source) checkVolume(model, layer, source);
      found.volumes.push({ name: source || madeUpName(`${definition.name}:${target}`), target, readOnly });
    } else if (!CLOCK_FILES.includes(source)) {
      if (/(docker|podman|containerd)\.sock$/.test(source))
        throw layer.written.problem(
          `${quoted(source)} is the engine’s socket, which would open the host to it, and is refused.`,
        );
      const path = model.pathOf(layer, source);
      const files = await filesAt(model, layer, path, target);
      found.files.push(...files);
      // A folder that git ignores is where a service keeps its data.
      if (files.length === 0) found.volumes.push({ name: madeUpName(path), target, readOnly });
    }
  }
  found.files.push(...(await grantedFiles(model, definition, 'configs', '/')));
  found.files.push(...(await grantedFiles(model, definition, 'secrets', '/run/secrets')));
  return { ...found, files: [...new Map(found.files.map((file) => [file.target, file])).values()] };
}

/** It stays the same as the file changes, and so does the data. */
function madeUpName(place: string): string {
  const hash = createHash('sha256').update(place).digest('hex').slice(0, 8);
  return [...(place.match(/[a-z\d]+/gi) ?? []), hash].join('-').slice(-48).replace(/^-/, '');
}

/** Even an `external` volume is made anew for each session, so no name reaches one of the engine's. */
function checkVolume(model: ComposeModel, { written }: Layer, name: string): void {
  const volume = model.volumes.get(name);
  if (!volume) throw written.problem(`The volume ${quoted(name)} is not declared under "volumes".`);
  if (!/^[\w.-]{1,128}$/.test(name)) throw written.problem(`${quoted(name)} cannot name a volume.`);
  const key =
    (volume.keys.has('driver_opts') && 'driver_opts') ||
    ((volume.last('driver', z.string()) ?? 'local') !== 'local' && 'driver');
  if (key)
    throw volume.problem(
      key,
      `"${key}" of the volume ${quoted(name)} would open the host to it, and is refused.`,
    );
}

async function filesAt(
  model: ComposeModel,
  { written }: Layer,
  path: string,
  target: string,
): Promise<MountedFile[]> {
  const entry = await model.locate(path);
  if (entry?.kind !== 'folder') return entry ? [{ target, from: { ...entry, path } }] : [];
  const listed = (await model.list(entry)).filter((one) => !PLACEHOLDER.test(one.path));
  if (listed.length > MAX_MOUNTED_FILES)
    throw written.problem(`${quoted(path)} holds over ${MAX_MOUNTED_FILES} files.`);
  const files: MountedFile[] = [];
  for (const inner of listed) {
    const from = posix.join(path, inner.path);
    const file = inner.kind === 'link' ? await model.locate(from) : inner;
    if (file?.kind !== 'file')
      throw written.problem(`${quoted(from)} is a symlink to a folder, which cannot be copied.`);
    // Only a tree that git itself would refuse has such a name.
    if (inner.path.split('/').includes('..'))
      throw written.problem(`${quoted(inner.path)} leaves its folder.`);
    files.push({ target: posix.join(target, inner.path), from: { ...file, path: from } });
  }
  return files;
}

async function grantedFiles(
  model: ComposeModel,
  definition: Definition,
  section: 'configs' | 'secrets',
  folder: string,
): Promise<MountedFile[]> {
  const files: MountedFile[] = [];
  for (const { item, layer } of definition.all(section, grants)) {
    const declared = model[section].get(item.source);
    if (!declared) throw layer.written.problem(`${quoted(item.source)} is not declared under "${section}".`);
    const target = posix.resolve(folder, item.target ?? item.source);
    const fileLayer = declared.layers('file').at(-1);
    const file = declared.last('file', z.string());
    const variable = declared.last('environment', z.string());
    const text = variable ? layer.variables.get(variable) : declared.last('content', z.string());
    const found =
      fileLayer && file ? await filesAt(model, fileLayer, model.pathOf(fileLayer, file), target) : [];
    if (text !== undefined) found.push({ target, text });
    if (found.length === 0)
      throw declared.written.problem(
        `${quoted(item.source)} has no content: ${quoted(file ?? variable ?? 'external')} is not ${file ? 'in the repository' : 'set'}.`,
      );
    files.push(...found);
  }
  return files;
}
