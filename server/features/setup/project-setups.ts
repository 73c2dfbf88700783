import { isDeepStrictEqual } from 'node:util';
import type { User } from '@/lib/protocol/accounts';
import {
  DEFAULT_LIMITS,
  DEVCONTAINER_TRUST,
  type ImageChoice,
  type ProjectSetup,
  type SandboxPolicy,
  sandboxPolicy,
  type SetupChoices,
} from '@/lib/protocol/setup';
import { recordAudit } from '@/server/db/audit';
import { type PolicyTopic, readPolicy } from '@/server/db/policies';
import { sessionsOfSandboxes } from '@/server/db/sandboxes';
import type { Core } from '@/server/feature';
import type { Offer, Trust } from '@/server/permissions/trust';
import { Refusal } from '@/server/platform/refusal';
import { imageNameFault } from '@/server/sandbox/image-name';
import type { WantedImage } from '@/server/sandbox/images';
import type { WantedSpec } from '@/server/sandbox/on-demand-sandbox';
import type { ServiceSpec } from '@/server/sandbox/services';
import { type AgentFiles, perCommit } from '@/server/session/agent-files/agent-files';
import { checkServices, chosenService } from './chosen-services';
import { type Devcontainer, readDevcontainer } from './devcontainer-file';
import { findChoices, saveChoices } from './queries';

// A repository's devcontainer.json. It comes from the default branch, and waits for a maintainer's trust.

/** The first that is there counts. */
const FILES = ['.devcontainer/devcontainer.json', '.devcontainer.json'];

const devcontainerIn = perCommit(async (repository): Promise<Devcontainer & { offer?: Offer }> => {
  const { files, warnings: unread } = await repository.read(FILES);
  const [file, other] = files;
  if (!file) return { warnings: unread };
  const { image, command, warnings } = readDevcontainer(file.text);
  const grants = [
    ...(image ? [{ kind: 'Image', text: image }] : []),
    ...(command ? [{ kind: 'Run', text: command }] : []),
  ];
  const offer = { name: DEVCONTAINER_TRUST, title: 'Dev container', source: file.path, grants };
  return {
    image,
    command,
    offer: grants.length > 0 ? offer : undefined,
    warnings: [
      ...unread,
      ...warnings.map((warning) => `${file.path}: ${warning}`),
      ...(other ? [`${other.path} is ignored, because there is ${file.path}.`] : []),
    ],
  };
});

class RepositorySetup {
  constructor(
    private readonly files: AgentFiles,
    private readonly trust: Trust,
  ) {
    trust.addSource(async (projectId) => {
      const { offer } = await devcontainerIn(await files.ofDefaultBranch(projectId));
      return offer ? [offer] : [];
    });
  }

  /** As written. `waiting` is its path, while it is not trusted. */
  async of(projectId: string): Promise<Devcontainer & { waiting?: string }> {
    const { offer, ...found } = await devcontainerIn(await this.files.ofDefaultBranch(projectId));
    return offer && !this.trust.holds(projectId, offer) ? { ...found, waiting: offer.source } : found;
  }
}

export const SANDBOX_POLICY: PolicyTopic<SandboxPolicy> = { topic: 'sandboxes', schema: sandboxPolicy };

type Resolved = Omit<ProjectSetup, 'build'> & { services: ServiceSpec[] };

/** Joins what maintainers chose, what the repository asks for and what admins allow. */
export class ProjectSetups {
  readonly #repository: RepositorySetup;

  constructor(
    private readonly services: Pick<Core, 'database' | 'sandboxes' | 'ruleBook'>,
    files: AgentFiles,
  ) {
    this.#repository = new RepositorySetup(files, services.ruleBook.trust);
  }

  async of(projectId: string): Promise<Resolved> {
    const { database, sandboxes } = this.services;
    const { waiting, warnings, ...written } = await this.#repository.of(projectId);
    const choices = findChoices(database, projectId);
    const policy = readPolicy(database, SANDBOX_POLICY);
    const takesImages = sandboxes.images !== undefined;
    const trusted = waiting ? undefined : written;
    const named: ImageChoice | undefined = trusted?.image ? { kind: 'name', name: trusted.image } : undefined;
    const image = choices.image ?? named;
    const limits = {
      memoryMb: Math.min(choices.memoryMb ?? DEFAULT_LIMITS.memoryMb, policy.ceiling.memoryMb),
      cpus: Math.min(choices.cpus ?? DEFAULT_LIMITS.cpus, policy.ceiling.cpus),
    };
    const missed = (written.image && !choices.image) || (written.command && !choices.command);
    const unheeded = !takesImages && (image ?? choices.memoryMb ?? choices.cpus) !== undefined;
    const services = (choices.services ?? []).map(chosenService);
    const more = [
      waiting &&
        missed &&
        `${waiting} is not used until a maintainer trusts it, on the project’s Set-up tab.`,
      unheeded &&
        `The project’s image and limits are not used: ${sandboxes.status.name} runs the server’s own programs, without limits.`,
      !takesImages &&
        services.length > 0 &&
        `The project’s services do not run: images need Docker or Kubernetes, and this server uses ${sandboxes.status.name}. A start command can run a program that the server has.`,
    ];
    return {
      choices,
      policy,
      takesImages,
      inForce: {
        image,
        limits,
        command: choices.command ?? trusted?.command,
        services: unlessEmpty(services.map(({ name, image, ports }) => ({ name, image, ports }))),
        start: choices.start,
      },
      services,
      warnings: [...warnings, ...more.filter((warning) => typeof warning === 'string')],
    };
  }

  async describe(projectId: string): Promise<ProjectSetup> {
    const setup = await this.of(projectId);
    const wanted = wantedImage(projectId, setup);
    const { services: _whole, ...shown } = setup;
    return { ...shown, build: wanted && (await this.services.sandboxes.images?.buildOf(wanted)) };
  }

  async specOfSandbox(sandboxId: string): Promise<WantedSpec> {
    const projectId = sessionsOfSandboxes(this.services.database, [sandboxId]).get(sandboxId)?.project.id;
    return projectId === undefined ? { limits: DEFAULT_LIMITS } : this.specOf(projectId);
  }

  async specOf(projectId: string): Promise<WantedSpec> {
    const setup = await this.of(projectId);
    const services = setup.takesImages ? unlessEmpty(setup.services) : undefined;
    return { image: wantedImage(projectId, setup), limits: setup.inForce.limits, services };
  }

  /** A new image starts to be pulled or built at once, so that its faults show before a session needs it. */
  async save(projectId: string, given: SetupChoices, person: User): Promise<void> {
    const { database, sandboxes } = this.services;
    const choices = withPlainLines(given);
    const before = findChoices(database, projectId);
    const newImage = !isDeepStrictEqual(choices.image, before.image);
    const policy = readPolicy(database, SANDBOX_POLICY);
    if (newImage && choices.image) checkImage(choices.image, policy, person);
    checkLimits(choices, before, policy);
    checkServices(choices);
    database.transaction(() => {
      saveChoices(database, projectId, choices);
      const entry = { action: 'setup.changed', subject: 'Project set-up', details: choices };
      recordAudit(database, { category: 'settings', ...entry, person, projectId });
    });
    if (!newImage) return;
    sandboxes.images?.abandon(projectId);
    const wanted = wantedImage(projectId, await this.of(projectId));
    if (wanted) sandboxes.images?.start(wanted, { fresh: false });
  }

  async rebuild(projectId: string): Promise<void> {
    const { images, status } = this.services.sandboxes;
    if (!images) throw new Refusal(409, 'no_images', `This server uses ${status.name}, which has no images.`);
    const wanted = wantedImage(projectId, await this.of(projectId));
    if (!wanted) throw new Refusal(409, 'no_image', 'This project has no image of its own.');
    images.start(wanted, { fresh: true });
  }
}

const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

function wantedImage(projectId: string, { inForce: { image }, policy }: Resolved): WantedImage | undefined {
  if (!image) return undefined;
  if (image.kind === 'name') return { projectId, source: { name: image.name } };
  const source = { dockerfile: image.dockerfile, network: policy.buildNetwork, limits: policy.ceiling };
  return { projectId, source };
}

/** bash takes the CR of a file from Windows for a part of the last word. */
function withPlainLines({ image, command, start, ...others }: SetupChoices): SetupChoices {
  const plain = (text: string): string => text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
  return {
    image: image?.kind === 'dockerfile' ? { ...image, dockerfile: plain(image.dockerfile) } : image,
    ...others,
    command: command && plain(command),
    start: start?.map((one) => ({ ...one, command: plain(one.command) })),
  };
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
