import { isDeepStrictEqual } from 'node:util';
import type { User } from '@/lib/protocol/accounts';
import {
  type Check,
  COMPOSE_TRUST,
  DEFAULT_LIMITS,
  type ImageChoice,
  MAX_SERVICES,
  type ProjectSetup,
  type SandboxPolicy,
  sandboxPolicy,
  type SetupChoices,
} from '@/lib/protocol/setup';
import { recordAudit } from '@/server/db/audit';
import { type PolicyTopic, readPolicy } from '@/server/db/policies';
import { sessionsOfSandboxes } from '@/server/db/sandboxes';
import { projectVariables } from '@/server/db/schema/variables';
import { onWrite } from '@/server/db/writes';
import type { Core } from '@/server/feature';
import { registryAccess } from '@/server/features/registries';
import type { Offer } from '@/server/permissions/trust';
import { Refusal } from '@/server/platform/refusal';
import { imageNameFault } from '@/server/sandbox/image-name';
import type { WantedImage } from '@/server/sandbox/images';
import type { WantedSpec } from '@/server/sandbox/on-demand-sandbox';
import type { ServiceSpec } from '@/server/sandbox/services';
import type { AgentFiles } from '@/server/session/agent-files/agent-files';
import { repeated } from '@/server/session/contribution';
import { checkServices, chosenService } from './chosen-services';
import { pathInRepository, quoted } from './compose-model';
import { clashOf } from './compose-ports';
import { findChoices, saveChoices } from './queries';
import type { Build } from './repository-build';
import { RepositorySetup, type Trusted } from './repository-setup';
import { projectSetups } from './tables';

export const SANDBOX_POLICY: PolicyTopic<SandboxPolicy> = { topic: 'sandboxes', schema: sandboxPolicy };

interface Resolved extends Omit<ProjectSetup, 'build' | 'composeFiles'> {
  services: ServiceSpec[];
  /** A dev container's, if it is the image in force. */
  dockerfile?: Build;
  /** For the Set-up tab only, whereas every session is told the `warnings`. */
  notes: string[];
}

type SaveListener = (projectId: string, person: User) => Promise<void>;

/** Joins what maintainers chose, what the repository asks for and what admins allow. */
export class ProjectSetups {
  readonly #repository: RepositorySetup;
  readonly #saveListeners: SaveListener[] = [];

  constructor(
    private readonly services: Pick<Core, 'database' | 'vault' | 'sandboxes' | 'ruleBook' | 'live'>,
    agentFiles: AgentFiles,
  ) {
    this.#repository = new RepositorySetup({ ...services, agentFiles });
    const { database, live, sandboxes } = services;
    const announce = live.announcer('/projects/{id}/setup');
    if (sandboxes.images) sandboxes.images.onProgress = announce;
    // Both bear on what a compose file comes to.
    for (const listener of [announce, live.announcer('/projects/{id}/trust')])
      for (const { projectId } of [projectSetups, projectVariables]) onWrite(database, projectId, listener);
  }

  async of(projectId: string): Promise<Resolved> {
    const { database, sandboxes } = this.services;
    const choices = findChoices(database, projectId);
    const policy = readPolicy(database, SANDBOX_POLICY);
    const takesImages = sandboxes.images !== undefined;
    const trusted = await this.#repository.trusted(projectId, choices, policy);
    const image = choices.image ?? imageOf(trusted);
    const limits = {
      memoryMb: Math.min(choices.memoryMb ?? DEFAULT_LIMITS.memoryMb, policy.ceiling.memoryMb),
      cpus: Math.min(choices.cpus ?? DEFAULT_LIMITS.cpus, policy.ceiling.cpus),
    };
    const { services, faults } = joinServices(choices, trusted);
    const ports = trusted.ports?.filter((port) =>
      services.every((service) =>
        service.ports.every(({ target, published }) => port !== target && port !== published),
      ),
    );
    const unheeded = !takesImages && (image ?? choices.memoryMb ?? choices.cpus) !== undefined;
    const more = [
      unheeded &&
        `The project’s image and limits are not used: ${sandboxes.status.name} runs the server’s own programs, without limits.`,
      !takesImages &&
        services.length > 0 &&
        `The project’s services do not run: images need a container engine (Docker or Kubernetes), and this server uses ${sandboxes.status.name}. A start command can run a program that the server has.`,
    ];
    const shown = services.map((service) => ({
      name: service.name,
      image: service.image,
      ports: service.ports,
      source: choices.services?.some(({ name }) => name === service.name) ? undefined : trusted.composeFile,
    }));
    const { start = [] } = trusted;
    return {
      choices,
      policy,
      takesImages,
      inForce: {
        image,
        limits,
        command: choices.command ?? trusted.command,
        services: unlessEmpty(shown),
        start:
          unlessEmpty(choices.start ?? []) ??
          unlessEmpty(start.map((one) => (start.length === 1 ? { ...one, port: ports?.[0] } : one))),
        ports: unlessEmpty(ports ?? []),
        env: trusted.env,
      },
      services,
      dockerfile: trusted.build,
      warnings: [...trusted.warnings, ...faults, ...more.filter((warning) => typeof warning === 'string')],
      notes: trusted.notes,
    };
  }

  /** Only maintainers' own settings count. A repository has no say in them. */
  checksOf(projectId: string): { checks: Check[]; required: boolean } {
    const { checks = [], requireProof = false } = findChoices(this.services.database, projectId);
    return { checks, required: requireProof };
  }

  async describe(projectId: string): Promise<ProjectSetup> {
    const setup = await this.of(projectId);
    const { choices, policy, takesImages, inForce, warnings, notes } = setup;
    const wanted = this.#wantedImage(projectId, setup);
    return {
      choices,
      policy,
      takesImages,
      inForce,
      warnings: [...warnings, ...notes],
      composeFiles: await this.#repository.composeFiles(projectId),
      build: wanted && (await this.services.sandboxes.images?.buildOf(wanted)),
    };
  }

  /** Refuses services and start commands that could not be used, and saves nothing. `offers` is the compose file's. */
  async check(projectId: string, given: SetupChoices): Promise<{ offers: Offer[]; warnings: string[] }> {
    const choices = tidied(given);
    checkServices(choices);
    checkChecks(choices);
    if (choices.composeFile === undefined) return { offers: [], warnings: [] };
    const {
      offers: all,
      composeWarnings,
      notes,
    } = await this.#repository.asked(projectId, choices.composeFile);
    const offers = all.filter(({ name }) => name === COMPOSE_TRUST);
    const warnings = [...composeWarnings, ...notes];
    if (offers.length === 0) throw new Refusal(400, 'invalid_compose_file', warnings.join('\n'));
    return { offers, warnings };
  }

  async specOfSandbox(sandboxId: string): Promise<WantedSpec> {
    const projectId = sessionsOfSandboxes(this.services.database, [sandboxId]).get(sandboxId)?.project.id;
    return projectId === undefined ? { limits: DEFAULT_LIMITS } : this.specOf(projectId);
  }

  async specOf(projectId: string): Promise<WantedSpec> {
    const setup = await this.of(projectId);
    const image = this.#wantedImage(projectId, setup);
    const services = setup.takesImages ? unlessEmpty(setup.services) : undefined;
    const registries = (image ?? services) && registryAccess(this.services, projectId);
    return { image, limits: setup.inForce.limits, services, registries };
  }

  /** A new image starts to be pulled or built at once, so that its faults show before a session needs it. */
  async save(projectId: string, given: SetupChoices, person: User): Promise<void> {
    const { database, sandboxes } = this.services;
    const choices = tidied(given);
    const before = findChoices(database, projectId);
    const newImage = !isDeepStrictEqual(choices.image, before.image);
    const policy = readPolicy(database, SANDBOX_POLICY);
    if (newImage && choices.image) checkImage(choices.image, policy, person);
    checkLimits(choices, before, policy);
    checkServices(choices);
    checkChecks(choices);
    database.transaction(() => {
      saveChoices(database, projectId, choices);
      const entry = { action: 'setup.changed', subject: 'Project set-up', details: choices };
      recordAudit(database, { category: 'settings', ...entry, person, projectId });
    });
    if (newImage) {
      sandboxes.images?.abandon(projectId);
      const wanted = this.#wantedImage(projectId, await this.of(projectId));
      if (wanted) sandboxes.images?.start(wanted, { fresh: false });
    }
    for (const listener of this.#saveListeners) await listener(projectId, person);
  }

  onSave(listener: SaveListener): void {
    this.#saveListeners.push(listener);
  }

  async rebuild(projectId: string): Promise<void> {
    const { images, status } = this.services.sandboxes;
    if (!images) throw new Refusal(409, 'no_images', `This server uses ${status.name}, which has no images.`);
    const wanted = this.#wantedImage(projectId, await this.of(projectId));
    if (!wanted) throw new Refusal(409, 'no_image', 'This project has no image of its own.');
    images.start(wanted, { fresh: true });
  }

  #wantedImage(
    projectId: string,
    { inForce: { image }, dockerfile, policy }: Resolved,
  ): WantedImage | undefined {
    if (!image) return undefined;
    const terms = { network: policy.buildNetwork, limits: policy.ceiling };
    const source =
      image.kind === 'name'
        ? { name: image.name }
        : { ...dockerfile, dockerfile: image.dockerfile, ...terms };
    return { projectId, source, registries: registryAccess(this.services, projectId) };
  }
}

const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

function imageOf({ image, build }: Trusted): ImageChoice | undefined {
  return image
    ? { kind: 'name', name: image }
    : build && { kind: 'dockerfile', dockerfile: build.dockerfile };
}

/** One from the Set-up tab takes the place of the compose file's of that name. */
function joinServices(
  choices: SetupChoices,
  trusted: Trusted,
): { services: ServiceSpec[]; faults: string[] } {
  const services = (choices.services ?? []).map(chosenService);
  const faults: string[] = [];
  const runs = (wanted: string): boolean => services.some(({ name }) => name === wanted);
  for (const service of trusted.services.filter(({ name }) => !runs(name))) {
    const missing = service.dependsOn.find(({ name }) => !runs(name));
    const fault =
      clashOf(service, services) ??
      (missing && `It depends on "${missing.name}", which does not run.`) ??
      (services.length >= MAX_SERVICES ? `A session has at most ${MAX_SERVICES} services.` : undefined);
    if (fault) faults.push(`${trusted.composeFile}: The service "${service.name}" does not run. ${fault}`);
    else services.push(service);
  }
  return { services, faults };
}

function tidied({ image, command, start, checks, composeFile, ...others }: SetupChoices): SetupChoices {
  // bash takes the CR of a file from Windows for a part of the last word.
  const plain = (text: string): string => text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
  const path = composeFile && pathInRepository('.', composeFile);
  if (composeFile && !path)
    throw new Refusal(
      400,
      'invalid_compose_file',
      `${quoted(composeFile)} is outside the repository. Give a path from its root, such as infra/compose.yaml.`,
    );
  return {
    image: image?.kind === 'dockerfile' ? { ...image, dockerfile: plain(image.dockerfile) } : image,
    ...others,
    command: command && plain(command),
    composeFile: path,
    start: start?.map((one) => ({ ...one, command: plain(one.command) })),
    checks: checks?.map((one) => ({ ...one, command: plain(one.command) })),
  };
}

function checkChecks({ checks = [], requireProof }: SetupChoices): void {
  const twice = repeated(checks.map(({ name }) => name));
  if (twice) throw new Refusal(400, 'invalid_check', `There are two checks named "${twice}".`);
  if (requireProof && checks.length === 0)
    throw new Refusal(400, 'invalid_check', 'A passing proof can be required only with at least one check.');
}

function checkImage(image: ImageChoice, { dockerfiles }: SandboxPolicy, person: User): void {
  if (image.kind === 'name') {
    const fault = imageNameFault(image.name);
    if (fault) throw new Refusal(400, 'invalid_image', `The image ${JSON.stringify(image.name)} ${fault}.`);
  } else if (dockerfiles === 'admins' && person.role !== 'admin') {
    const why =
      'A Dockerfile builds as root, outside the network rules, so only an admin may write one here.';
    throw new Refusal(403, 'admins_only', why);
  }
}

/** A limit that was chosen before the ceiling came down may stay. It is capped when it is used. */
function checkLimits(choices: SetupChoices, before: SetupChoices, { ceiling }: SandboxPolicy): void {
  for (const [limit, unit] of [
    ['memoryMb', 'MiB of memory'],
    ['cpus', 'CPUs'],
  ] as const) {
    if (choices[limit] === before[limit] || (choices[limit] ?? 0) <= ceiling[limit]) continue;
    throw new Refusal(400, 'over_ceiling', `Admins allow a sandbox at most ${ceiling[limit]} ${unit}.`);
  }
}
