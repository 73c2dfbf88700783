// Loads compose files, with what they include and extend, into one set of definitions.
import { posix } from 'node:path';
import { z } from 'zod';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { cutLine } from '@/lib/text/cut';
import type { TreeEntry } from '@/server/projects/mirror-objects';
import type { CommitFiles } from '@/server/session/agent-files/commit-files';
import { checked, Problem } from '@/server/session/agent-files/problem';
import { readEnvFile, substitute, type Variables } from './compose-variables';
import { PlacedProblem, readYaml, type Written } from './compose-yaml';

const MAX_FILE_BYTES = 128 * 1024;
const MAX_FILES = 16;
const MAX_DEFINITIONS = 200;
const MAX_EXPANDED_CHARS = 4 * 1024 * 1024;
const MAX_EXTENDS = 10;
/** What people copy to an env file that git ignores. */
const SAMPLE_SUFFIXES = ['.example', '.sample', '.template', '.dist'];
const SECTIONS = ['services', 'volumes', 'configs', 'secrets'] as const;
const OTHER_SECTIONS = ['version', 'name', 'include', 'networks', 'models'];

export const quoted = (text: string): string => JSON.stringify(cutLine(text, 100));

/** A list, of which a single text may stand for itself. */
export const listOf = <Item>(item: z.ZodType<Item>): z.ZodType<Item[]> =>
  z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(item));

/** A mapping, of which a text is short for one field. */
export const shortFor = <Value>(field: string, long: z.ZodType<Value>): z.ZodType<Value> =>
  z.preprocess((value) => (typeof value === 'string' ? { [field]: value } : value), long);

/** From the repository's root, which is `.`. Nothing for a path that leaves it. */
export function pathInRepository(folder: string, written: string): string | undefined {
  if (/^(~|[a-z]:[\\/])/i.test(written)) return undefined;
  const path = posix.resolve(WORKSPACE, folder, written.replaceAll('\\', '/'));
  const inside = posix.relative(WORKSPACE, path) || '.';
  return inside === '..' || inside.startsWith('../') ? undefined : inside;
}

/** What a file's relative paths and variables refer to. */
export interface Scope {
  folder: string;
  variables: Variables;
}

/** One file's word on one key. */
export interface Layer extends Scope {
  key: string;
  written: Written;
}

export function readLayer<Value>(
  { key, written, variables }: Layer,
  schema: z.ZodType<Value>,
): Value | undefined {
  const value = written.value((text) => substitute(text, variables));
  return value === null
    ? undefined
    : at(written, () => checked(z.object({ [key]: schema }), { [key]: value })[key]);
}

/** Gives whatever `work` finds wrong the place of `written`. */
export function at<Value>(written: Written, work: () => Value): Value {
  try {
    return work();
  } catch (error) {
    throw error instanceof Problem && !(error instanceof PlacedProblem)
      ? written.problem(error.message)
      : error;
  }
}

/** A service, volume, config or secret. Each key has the layers of the files that set it, the last on top. */
export class Definition {
  readonly keys = new Map<string, Layer[]>();

  constructor(
    readonly name: string,
    readonly written: Written,
  ) {}

  add(layer: Layer): void {
    const { tag } = layer.written;
    if (tag === '!reset') this.keys.delete(layer.key);
    else this.keys.set(layer.key, [...(tag === '!override' ? [] : this.layers(layer.key)), layer]);
  }

  layers(key: string): Layer[] {
    return this.keys.get(key) ?? [];
  }

  last<Value>(key: string, schema: z.ZodType<Value>): Value | undefined {
    const layer = this.layers(key).at(-1);
    return layer && readLayer(layer, schema);
  }

  /** The items of every layer's list. */
  all<Item>(key: string, schema: z.ZodType<Item[]>): { item: Item; layer: Layer }[] {
    return this.layers(key).flatMap((layer) =>
      (readLayer(layer, schema) ?? []).map((item) => ({ item, layer })),
    );
  }

  problem(key: string, why: string): PlacedProblem {
    return (this.layers(key).at(-1)?.written ?? this.written).problem(why);
  }
}

/** No `Problem`, so that it ends the whole reading and not just one service's. */
export class OverLimit extends Error {}

const extension = shortFor('service', z.object({ service: z.string(), file: z.string().optional() }));
const inclusions = z.array(
  shortFor(
    'path',
    z.object({
      path: listOf(z.string()),
      project_directory: z.string().optional(),
      env_file: listOf(z.string()).optional(),
    }),
  ),
);

export class ComposeModel {
  readonly services = new Map<string, Definition>();
  readonly volumes = new Map<string, Definition>();
  readonly configs = new Map<string, Definition>();
  readonly secrets = new Map<string, Definition>();
  /** What a maintainer may want to know, though nothing is wrong. */
  readonly notes = new Set<string>();
  readonly unset = new Set<string>();
  readonly #documents = new Map<string, Written[]>();
  readonly #loading = new Set<string>();
  #room = MAX_EXPANDED_CHARS;

  constructor(readonly files: CommitFiles) {}

  /** Later files override earlier ones, and all take their paths from one folder. Gives the variables that they see. */
  async load(
    paths: string[],
    outer: Variables['get'],
    folder = posix.dirname(paths[0] ?? ''),
    envFiles = [posix.join(folder, '.env')],
  ): Promise<Variables> {
    const env = new Map([
      ['PWD', posix.join(WORKSPACE, folder)],
      ['COMPOSE_PROJECT_NAME', posix.basename(posix.join(WORKSPACE, folder))],
    ]);
    const get = (name: string): string | undefined => {
      const value = outer(name) ?? env.get(name);
      this.#spend(value?.length ?? 0);
      return value;
    };
    for (const path of envFiles)
      for (const [name, value] of (await this.envFile(path, { get })) ?? []) env.set(name, value);
    const scope: Scope = { folder, variables: { get, onUnset: (name) => this.unset.add(name) } };
    for (const path of paths) {
      if (this.#loading.has(path)) throw new PlacedProblem(path, 'It includes itself.');
      this.#loading.add(path);
      for (const document of await this.#documentsOf(path)) await this.#add(document, scope);
      this.#loading.delete(path);
    }
    return scope.variables;
  }

  /** Nothing if neither it nor a sample of it is in the repository. */
  async envFile(path: string, variables: Variables, raw = false): Promise<Map<string, string> | undefined> {
    for (const candidate of [path, ...SAMPLE_SUFFIXES.map((suffix) => path + suffix)]) {
      const text = await this.#text(candidate);
      if (text === undefined) continue;
      if (candidate !== path)
        this.notes.add(`${path} is not in the repository, so ${candidate} stands in for it.`);
      return readEnvFile(candidate, text, variables, raw);
    }
    return undefined;
  }

  pathOf({ folder, written }: Layer, path: string): string {
    const inside = pathInRepository(folder, path);
    if (inside === undefined)
      throw written.problem(
        `${quoted(path)} is a path on the host. Only the repository’s own files can be used.`,
      );
    return inside;
  }

  /** Nothing if it is not there. */
  async locate(path: string): Promise<TreeEntry | undefined> {
    this.#spend(1000);
    const entry = await this.files.locate(path);
    if (entry === 'broken')
      throw new Problem(`${quoted(path)} is a symlink that leads to nothing in the repository.`);
    return entry;
  }

  /** The files and links at any depth. */
  async list({ id }: TreeEntry): Promise<TreeEntry[]> {
    const entries = await this.files.objects.list(id, true);
    this.#spend(20_000 + Math.min(entries.length, 1000) * 100);
    return entries;
  }

  async #add(document: Written, scope: Scope): Promise<void> {
    const sections = document.fields('The file');
    for (const [key, written] of sections) {
      if (![...SECTIONS, ...OTHER_SECTIONS].includes(key) && !key.startsWith('x-'))
        throw written.problem(
          `${quoted(key)} is no section of a compose file. Services go under "services".`,
        );
    }
    const include = sections.get('include');
    if (include) await this.#include({ ...scope, key: 'include', written: include });
    for (const section of SECTIONS) {
      const definitions = this[section];
      const own = sections.get(section)?.fields(`"${section}"`) ?? new Map<string, Written>();
      for (const [name, written] of own) {
        if (written.tag === '!reset' || written.tag === '!override') definitions.delete(name);
        if (written.tag === '!reset') continue;
        const definition = definitions.get(name) ?? new Definition(name, written);
        definitions.set(name, definition);
        if (definitions.size > MAX_DEFINITIONS)
          throw new OverLimit(`It has over ${MAX_DEFINITIONS} ${section}.`);
        await this.#extend(definition, written, own, scope, 0);
      }
    }
  }

  async #include(layer: Layer): Promise<void> {
    const inside = (path: string): string => this.pathOf(layer, path);
    for (const { path, project_directory: folder, env_file: envFiles } of readLayer(layer, inclusions) ??
      []) {
      const outer = (name: string): string | undefined => layer.variables.get(name);
      await this.load(path.map(inside), outer, folder && inside(folder), envFiles?.map(inside));
    }
  }

  /** Adds the keys of whatever `written` extends, and then its own. */
  async #extend(
    definition: Definition,
    written: Written,
    siblings: Map<string, Written>,
    scope: Scope,
    depth: number,
  ): Promise<void> {
    const layers = [...written.fields(quoted(definition.name))].map(([key, field]) => ({
      ...scope,
      key,
      written: field,
    }));
    const link = layers.find(({ key }) => key === 'extends');
    const base = link && readLayer(link, extension);
    if (base) {
      if (depth >= MAX_EXTENDS) throw link.written.problem('"extends" goes round in a circle.');
      const path = base.file && this.pathOf(link, base.file);
      const others = path ? await this.#servicesIn(path) : siblings;
      const found = others.get(base.service);
      if (!found) throw link.written.problem(`There is no service ${quoted(base.service)} to extend.`);
      await this.#extend(
        definition,
        found,
        others,
        path ? { ...scope, folder: posix.dirname(path) } : scope,
        depth + 1,
      );
    }
    for (const layer of layers) if (layer !== link) definition.add(layer);
  }

  async #servicesIn(path: string): Promise<Map<string, Written>> {
    const [document] = await this.#documentsOf(path);
    return document?.fields('The file').get('services')?.fields('"services"') ?? new Map();
  }

  async #documentsOf(path: string): Promise<Written[]> {
    const known = this.#documents.get(path);
    if (known) return known;
    if (this.#documents.size >= MAX_FILES)
      throw new OverLimit(`It takes in over ${MAX_FILES} compose files.`);
    const text = await this.#text(path);
    if (text === undefined)
      throw new PlacedProblem(cutLine(path, 200), 'The default branch has no such file.');
    const documents = readYaml(path, text, (characters) => this.#spend(characters));
    this.#documents.set(path, documents);
    return documents;
  }

  async #text(path: string): Promise<string | undefined> {
    const entry = await this.locate(path);
    if (entry?.kind !== 'file') return undefined;
    if (entry.bytes > MAX_FILE_BYTES) throw new PlacedProblem(path, 'It is larger than 128 KB.');
    // Each reading starts a git process.
    this.#spend(entry.bytes + 20_000);
    const { files, warnings } = await this.files.read([path]);
    if (!files[0]) throw new Problem(warnings.join(' '));
    return files[0].text;
  }

  #spend(characters: number): void {
    this.#room -= characters;
    if (this.#room < 0)
      throw new OverLimit('With its aliases, variables and other files, it comes to over 4 MB.');
  }
}
