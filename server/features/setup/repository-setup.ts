// What a repository's devcontainer.json and compose file ask for. They come from the default branch, and wait for trust.
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import {
  BUILD_TRUST,
  COMPOSE_TRUST,
  DEVCONTAINER_TRUST,
  type SandboxPolicy,
  type SetupChoices,
} from '@/lib/protocol/setup';
import type { Grant } from '@/lib/protocol/trust';
import { listVariables } from '@/server/db/project-variables';
import { findTrusted } from '@/server/db/trusted-content';
import { findUser } from '@/server/db/users';
import type { Core } from '@/server/feature';
import type { Offer } from '@/server/permissions/trust';
import type { ServiceSpec } from '@/server/sandbox/services';
import type { CommitFiles } from '@/server/session/agent-files/commit-files';
import { Problem } from '@/server/session/agent-files/problem';
import { type Compose, findComposeFiles, readCompose, withOverride } from './compose-file';
import { composeGrants, composePathOf, servicesOf } from './compose-grants';
import { type Devcontainer, readDevcontainer } from './devcontainer-file';
import { devcontainerGrants, type Granted, grantedBy } from './devcontainer-grants';
import { findChoices } from './queries';
import { type Build, buildGrants, buildOf, COPIES } from './repository-build';

/** The first that is there counts. */
const FILES = ['.devcontainer/devcontainer.json', '.devcontainer.json'];
const ON_THE_TAB = 'on the project’s Set-up tab';
const MAX_REMEMBERED_PROJECTS = 50;

/** As the repository has it, trusted or not. */
export interface Asked {
  offers: Offer[];
  warnings: string[];
  /** Those of the warnings that are about the compose file. */
  composeWarnings: string[];
  notes: string[];
}

export interface Trusted extends Granted, Pick<Asked, 'warnings' | 'notes'> {
  build?: Build;
  services: ServiceSpec[];
  composeFile?: string;
}

async function devcontainerIn(files: CommitFiles): Promise<Devcontainer & { path?: string }> {
  const usual = await files.read(FILES);
  const reading = usual.files[0]
    ? usual
    : await files.readFolder('.devcontainer', /^[^/]+\/devcontainer\.json$/);
  const [file, ...others] = reading.files;
  if (!file) return { warnings: usual.warnings };
  const { warnings, ...found } = readDevcontainer(file.text, posix.dirname(file.path));
  return {
    ...found,
    path: file.path,
    warnings: [
      ...usual.warnings,
      ...warnings.map((warning) => `${file.path}: ${warning}`),
      ...others.slice(0, 5).map((other) => `${other.path} is ignored, because there is ${file.path}.`),
    ],
  };
}

async function askedIn(
  files: CommitFiles,
  composeFile: string | undefined,
  variables: Record<string, string>,
): Promise<Asked> {
  const { path: source = '', compose: named, warnings, ...container } = await devcontainerIn(files);
  const own: Compose | undefined = named && (await readCompose(files, { ...named, variables }));
  const paths =
    composeFile && composeFile !== named?.paths[0] ? await withOverride(files, composeFile) : undefined;
  const compose = paths ? await readCompose(files, { paths, variables }) : own;
  const composePath = (paths ?? named?.paths)?.[0] ?? '';
  const { image = own?.main?.image, build = own?.main?.build } = container;
  const offers: Offer[] = [];

  const grants = devcontainerGrants({ ...container, image, env: { ...own?.main?.env, ...container.env } });
  if (grants.length > 0) offers.push({ name: DEVCONTAINER_TRUST, title: 'Dev container', source, grants });
  try {
    if (build && !image)
      offers.push({
        name: BUILD_TRUST,
        title: 'Dev container’s image',
        source: build.dockerfile,
        grants: await buildGrants(files, build),
      });
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    warnings.push(`${source}: Its Dockerfile is not built. ${error.message}`);
  }
  if (compose && compose.services.length > 0)
    offers.push({
      name: COMPOSE_TRUST,
      title: 'Compose services',
      source: composePath,
      grants: composeGrants(composePath, compose.services),
    });
  return {
    offers,
    warnings: [...new Set([...warnings, ...(own?.warnings ?? []), ...(compose?.warnings ?? [])])],
    composeWarnings: compose?.warnings ?? [],
    notes: compose?.notes ?? [],
  };
}

/** Keeps each project's latest value for as long as what it was made from stays the same. */
class Latest<Value> {
  readonly #kept = new Map<string, { inputs: unknown[]; value: Promise<Value> }>();

  get(projectId: string, inputs: unknown[], load: () => Promise<Value>): Promise<Value> {
    const known = this.#kept.get(projectId);
    const entry = known?.inputs.every((input, index) => input === inputs[index])
      ? known
      : { inputs, value: load() };
    this.#kept.delete(projectId);
    this.#kept.set(projectId, entry);
    const [oldest = projectId] = this.#kept.keys();
    if (this.#kept.size > MAX_REMEMBERED_PROJECTS) this.#kept.delete(oldest);
    if (entry !== known) entry.value.catch(() => this.#kept.delete(projectId));
    return entry.value;
  }
}

export class RepositorySetup {
  readonly #asked = new Latest<Asked>();
  readonly #services = new Latest<ServiceSpec[]>();
  readonly #composeFiles = new Latest<string[]>();

  constructor(private readonly core: Pick<Core, 'database' | 'ruleBook' | 'agentFiles' | 'sandboxes'>) {
    core.ruleBook.trust.addSource(
      async (projectId) =>
        (await this.asked(projectId, findChoices(core.database, projectId).composeFile)).offers,
    );
  }

  async asked(projectId: string, composeFile: string | undefined): Promise<Asked> {
    const files = await this.core.agentFiles.ofDefaultBranch(projectId);
    // Everyone in the project can read a trust, and a service's variables.
    const plain = listVariables(this.core.database, projectId).filter(({ secret }) => !secret);
    const variables = Object.fromEntries(plain.map(({ name, value }) => [name, value]));
    const inputs = [files, composeFile, JSON.stringify(variables)];
    return this.#asked.get(projectId, inputs, () => askedIn(files, composeFile, variables));
  }

  async composeFiles(projectId: string): Promise<string[]> {
    const files = await this.core.agentFiles.ofDefaultBranch(projectId);
    return this.#composeFiles.get(projectId, [files], () => findComposeFiles(files));
  }

  async trusted(projectId: string, choices: SetupChoices, policy: SandboxPolicy): Promise<Trusted> {
    const { offers, warnings: found, notes } = await this.asked(projectId, choices.composeFile);
    const [container, build, compose] = [DEVCONTAINER_TRUST, BUILD_TRUST, COMPOSE_TRUST].map((wanted) =>
      offers.find(({ name }) => name === wanted),
    );
    const warnings = [...found];
    const warn = (warning: string): undefined => void warnings.push(warning);
    return {
      ...(container && this.#container(projectId, container, choices, warn)),
      build: build && !choices.image ? await this.#build(projectId, build, policy, warn) : undefined,
      services: (compose && (await this.#compose(projectId, compose, warn))) ?? [],
      composeFile: compose?.source,
      warnings,
      notes,
    };
  }

  /** What was trusted stays in force when more is added beside it, as when a newer Berth reads more of the file. */
  #container(projectId: string, { name, source, grants }: Offer, choices: SetupChoices, warn: Warn): Granted {
    const last = this.core.ruleBook.trust.lastTrusted(projectId, name);
    const isIn = (others: Grant[]): ((grant: Grant) => boolean) => {
      const known = new Set(others.map(({ kind, text }) => `${kind}\n${text}`));
      return ({ kind, text }) => known.has(`${kind}\n${text}`);
    };
    const seen = last.every(isIn(grants)) ? last : [];
    const wasSeen = isIn(seen);
    const { image, command, start, env, ports } = grantedBy(grants.filter((grant) => !wasSeen(grant)));
    if (
      (image && !choices.image) ||
      (command && !choices.command) ||
      ((start ?? ports) && !choices.start?.length) ||
      env
    )
      warn(
        `${seen.length > 0 ? 'Part of ' : ''}${source} is not used until a maintainer trusts it, ${ON_THE_TAB}.`,
      );
    return grantedBy(seen);
  }

  async #build(
    projectId: string,
    { name, source, grants }: Offer,
    policy: SandboxPolicy,
    warn: Warn,
  ): Promise<Build | undefined> {
    const { database, agentFiles, sandboxes } = this.core;
    if (sandboxes.status.name === 'kubernetes')
      return warn(
        `${source} is not used: a cluster cannot build it. Build and push the image, and give its name ${ON_THE_TAB}.`,
      );
    const last = findTrusted(database, projectId, name);
    const who = policy.dockerfiles === 'admins' ? 'an admin' : 'a maintainer';
    // Otherwise a `COPY . .` would take the image away at every commit.
    const recipe = (all: Grant[]): Grant[] => all.filter(({ kind }) => kind !== COPIES);
    if (!last || !isDeepStrictEqual(recipe(last.grants), recipe(grants)))
      return warn(`${source} is not built until ${who} trusts it, ${ON_THE_TAB}.`);
    if (policy.dockerfiles === 'admins' && findUser(database, last.person.id)?.role !== 'admin')
      return warn(
        `${source} is not built: a Dockerfile builds as root, outside the network rules, so only an admin’s trust counts here. An admin can withdraw this trust and give their own, ${ON_THE_TAB}.`,
      );
    return buildOf((await agentFiles.ofDefaultBranch(projectId)).objects, last.grants);
  }

  /** A change waits for trust, and meanwhile nobody loses their database. */
  async #compose(projectId: string, offer: Offer, warn: Warn): Promise<ServiceSpec[] | undefined> {
    const { database, agentFiles, ruleBook } = this.core;
    const { name, source } = offer;
    const last = findTrusted(database, projectId, name);
    if (!last || composePathOf(last.grants) !== source)
      return warn(`The services of ${source} do not run until a maintainer trusts it, ${ON_THE_TAB}.`);
    if (!ruleBook.trust.holds(projectId, offer))
      warn(
        `The services of ${source} have changed. They run as they were, until a maintainer trusts the change ${ON_THE_TAB}.`,
      );
    const { objects } = await agentFiles.ofDefaultBranch(projectId);
    return this.#services
      .get(projectId, [last.hash], () => servicesOf(objects, last.grants))
      .catch((error: unknown) => {
        if (!(error instanceof Problem)) throw error;
        return warn(`The services of ${source} do not run. ${error.message}.`);
      });
  }
}

type Warn = (warning: string) => undefined;
