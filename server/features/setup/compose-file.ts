// Reads which services a repository's compose files ask for. A service at fault is left out, and the others run.
import { z } from 'zod';
import { serviceName } from '@/lib/protocol/services';
import { MAX_SERVICES } from '@/lib/protocol/setup';
import type { CommitFiles } from '@/server/session/agent-files/commit-files';
import { Problem } from '@/server/session/agent-files/problem';
import {
  ComposeModel,
  type Definition,
  OverLimit,
  pathInRepository,
  quoted,
  readLayer,
  shortFor,
} from './compose-model';
import { MAX_MOUNTED_FILES, mountsSource } from './compose-mounts';
import { clashOf } from './compose-ports';
import {
  type DeclaredService,
  type Dependency,
  dependenciesOf,
  environmentOf,
  imageOf,
  openingKeys,
  pairs,
  readService,
} from './compose-service';
import { PlacedProblem } from './compose-yaml';

const MAX_MOUNTED_BYTES = 8 * 1024 * 1024;
const MAX_MESSAGES = 20;
const USUAL_NAMES = ['compose.yaml', 'compose.yml', 'docker-compose.yaml', 'docker-compose.yml'];
const USUAL_FOLDERS = ['', 'infra/', 'docker/', 'dev/', '.docker/'];

export interface ComposeRequest {
  /** From the repository's root. Later ones override earlier ones. */
  paths: string[];
  variables: Record<string, string>;
  /** The service that is a dev container, which the sandbox stands in for. */
  main?: string;
  /** Only these run, with what they and `main` depend on. */
  only?: string[];
}

/** A Dockerfile of the repository. Its paths are from the root. */
export interface BuildRequest {
  dockerfile: string;
  context: string;
  args: Record<string, string>;
  target?: string;
}

export interface MainService {
  image?: string;
  build?: BuildRequest;
  env: Record<string, string>;
}

export interface Compose {
  /** Each comes after those that it depends on. */
  services: DeclaredService[];
  main?: MainService;
  /** Why something that the file asks for does not run. */
  warnings: string[];
  /** How the file was taken, where that is not plain. */
  notes: string[];
}

/** The compose files in the places where people keep them. */
export async function findComposeFiles(files: CommitFiles): Promise<string[]> {
  return present(
    files,
    USUAL_FOLDERS.flatMap((folder) => USUAL_NAMES.map((name) => folder + name)),
  );
}

/** `docker compose up` also reads the override file beside one with a usual name. */
export async function withOverride(files: CommitFiles, path: string): Promise<string[]> {
  if (!USUAL_NAMES.includes(path.split('/').at(-1) ?? '')) return [path];
  const overrides = ['yaml', 'yml'].map((end) => path.replace(/ya?ml$/, `override.${end}`));
  return [path, ...(await present(files, overrides)).slice(0, 1)];
}

async function present(files: CommitFiles, paths: string[]): Promise<string[]> {
  const entries = await Promise.all(paths.map((path) => files.locate(path)));
  return paths.filter((_path, index) => typeof entries[index] === 'object');
}

export async function readCompose(files: CommitFiles, request: ComposeRequest): Promise<Compose> {
  const model = new ComposeModel(files);
  const given = new Map(Object.entries(request.variables));
  try {
    const variables = await model.load(request.paths, (name) => given.get(name));
    if (model.services.size === 0) throw new Problem('It has no services.');
    const profiles = (variables.get('COMPOSE_PROFILES') ?? '').split(',').map((name) => name.trim());
    const { warnings, ...chosen } = await new Selection(model, request, profiles).read();
    const unset = [...model.unset].slice(0, MAX_MESSAGES).map(quoted).join(', ');
    if (unset)
      model.notes.add(
        `${request.paths[0]}: Left empty for want of a value: ${unset}. The project’s variables that are not secret can give one.`,
      );
    return { ...chosen, warnings: firstOf(warnings), notes: firstOf([...model.notes]) };
  } catch (error) {
    if (!(error instanceof Problem || error instanceof OverLimit)) throw error;
    const { place, why } =
      error instanceof PlacedProblem ? error : { place: request.paths[0], why: error.message };
    return { services: [], warnings: [`${place}: The compose file is not used. ${why}`], notes: [] };
  }
}

function firstOf(messages: string[]): string[] {
  const more = messages.length - MAX_MESSAGES;
  return more > 0 ? [...messages.slice(0, MAX_MESSAGES), `There are ${more} more of this kind.`] : messages;
}

/** `application` runs in the sandbox, so whatever depends on it starts without. */
type Outcome = DeclaredService | 'application' | 'left out' | 'being read';

class Selection {
  readonly #outcomes = new Map<string, Outcome>();
  readonly #services: DeclaredService[] = [];
  readonly #warnings: string[] = [];
  readonly #built = new Set<unknown>();

  constructor(
    private readonly model: ComposeModel,
    private readonly request: ComposeRequest,
    private readonly profiles: string[],
  ) {}

  async read(): Promise<Omit<Compose, 'notes'>> {
    const { services, notes } = this.model;
    const { main, only, paths } = this.request;
    const named = [...(main === undefined ? [] : [main]), ...(only ?? [])];
    const missing = named.find((name) => !services.has(name));
    if (missing !== undefined)
      throw new Problem(`It has no service ${quoted(missing)}, which the dev container names.`);
    // As written, since a worker names the application's image in the same words.
    for (const definition of services.values())
      if (definition.keys.has('build')) this.#built.add(writtenImage(definition));
    for (const definition of services.values()) {
      if (named.includes(definition.name)) await this.#outcomeOf(definition);
      else if (!only && (await this.#attempt(definition, async () => this.#isActive(definition))))
        await this.#outcomeOf(definition);
    }
    const applications = [...this.#outcomes].filter(
      ([name, outcome]) => outcome === 'application' && name !== main,
    );
    if (applications.length > 0) {
      const names = applications
        .slice(0, MAX_MESSAGES)
        .map(([name]) => quoted(name))
        .join(', ');
      notes.add(
        `${paths[0]}: Not run, because it is built from the repository or mounts its code: ${names}. Your application runs in the sandbox, by a start command. If one is a database or the like, add it as a service with a ready-made image.`,
      );
    }
    const definition = main === undefined ? undefined : services.get(main);
    return {
      services: this.#services,
      main: definition && (await this.#attempt(definition, () => mainService(this.model, definition))),
      warnings: this.#warnings,
    };
  }

  #isActive(definition: Definition): boolean {
    const profiles = definition.all('profiles', z.array(z.string())).map(({ item }) => item);
    if (profiles.length === 0 || ['*', ...profiles].some((name) => this.profiles.includes(name))) return true;
    this.model.notes.add(
      `${definition.written.place}: ${quoted(definition.name)} runs only if the variable COMPOSE_PROFILES holds ${quoted(profiles[0] ?? '')}.`,
    );
    return false;
  }

  async #outcomeOf(definition: Definition): Promise<Outcome> {
    const known = this.#outcomes.get(definition.name);
    if (known) return known;
    this.#outcomes.set(definition.name, 'being read');
    const outcome = (await this.#attempt(definition, () => this.#decide(definition))) ?? 'left out';
    this.#outcomes.set(definition.name, outcome);
    return outcome;
  }

  async #decide(definition: Definition): Promise<Outcome> {
    const isApplication =
      definition.name === this.request.main ||
      definition.keys.has('build') ||
      (definition.keys.has('image') && this.#built.has(writtenImage(definition))) ||
      (await mountsSource(this.model, definition));
    if (isApplication) this.#outcomes.set(definition.name, 'application');
    const dependsOn: DeclaredService['dependsOn'] = [];
    for (const dependency of dependenciesOf(definition)) {
      const { name, until, required } = dependency;
      const outcome = await this.#dependency(definition, dependency);
      if (isApplication) continue;
      if (typeof outcome === 'object') dependsOn.push({ name, until });
      else if (outcome === 'being read')
        throw definition.problem('depends_on', `It and ${quoted(name)} wait for each other.`);
      else if (outcome === 'left out' && required)
        throw definition.problem('depends_on', `It depends on ${quoted(name)}, which does not run.`);
    }
    if (isApplication) return 'application';
    const service = { ...(await readService(this.model, definition)), dependsOn };
    const clash = clashOf(service, this.#services);
    if (clash) throw definition.problem('ports', clash);
    checkRoom([...this.#services, service]);
    this.#services.push(service);
    return service;
  }

  async #dependency(of: Definition, { name, required, alias }: Dependency): Promise<Outcome> {
    const definition = this.model.services.get(name);
    if (!definition && required)
      throw of.problem('depends_on', `It depends on ${quoted(name)}, which the file does not have.`);
    if (!definition || !(required || this.#isActive(definition))) return 'left out';
    const outcome = await this.#outcomeOf(definition);
    if (
      typeof outcome === 'object' &&
      alias &&
      serviceName.safeParse(alias).success &&
      ![name, ...outcome.aliases].includes(alias)
    )
      outcome.aliases.push(alias);
    return outcome;
  }

  async #attempt<Value>(definition: Definition, work: () => Promise<Value>): Promise<Value | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      const { place, why } =
        error instanceof PlacedProblem ? error : definition.written.problem(error.message);
      this.#warnings.push(`${place}: The service ${quoted(definition.name)} does not run. ${why}`);
      return undefined;
    }
  }
}

const writtenImage = (definition: Definition): unknown =>
  definition
    .layers('image')
    .at(-1)
    ?.written.value((text) => text);

function checkRoom(services: DeclaredService[]): void {
  if (services.length > MAX_SERVICES) throw new Problem(`A session has at most ${MAX_SERVICES} services.`);
  const files = services.flatMap((service) => service.files);
  const bytes = files.reduce((sum, file) => sum + ('text' in file ? file.text.length : file.from.bytes), 0);
  if (files.length > MAX_MOUNTED_FILES || bytes > MAX_MOUNTED_BYTES)
    throw new Problem(
      `Services can mount at most ${MAX_MOUNTED_FILES} of the repository’s files, with 8 MB in all.`,
    );
}

const build = shortFor(
  'context',
  z
    .object({ context: z.string(), dockerfile: z.string(), target: z.string(), args: pairs.nullable() })
    .partial(),
);

/** The sandbox takes its image and variables, and nothing else. */
async function mainService(model: ComposeModel, definition: Definition): Promise<MainService> {
  for (const [key, named] of openingKeys(definition))
    model.notes.add(definition.problem(key, `${named} is ignored, because it would open the host.`).message);
  const env = await environmentOf(model, definition);
  const layers = definition.layers('build');
  if (!layers[0]) return { image: imageOf(definition), env };
  const found: BuildRequest = { context: layers[0].folder, dockerfile: 'Dockerfile', args: {} };
  for (const layer of layers) {
    const {
      context,
      dockerfile = found.dockerfile,
      target = found.target,
      args,
    } = readLayer(layer, build) ?? {};
    Object.assign(found, { dockerfile, target }, context && { context: model.pathOf(layer, context) });
    for (const [name, written] of args ?? []) {
      const value = written ?? layer.variables.get(name);
      if (value !== undefined) found.args[name] = value;
    }
  }
  const dockerfile = pathInRepository(found.context, found.dockerfile);
  if (!dockerfile)
    throw definition.problem('build', `${quoted(found.dockerfile)} is outside the repository.`);
  return { build: { ...found, dockerfile }, env };
}
