// What a project's sandboxes are made of, and the command that gets a new workspace ready.
import { z } from 'zod';
import { serviceChoice } from './services';
import { startCommand } from './start';

export const MIN_MEMORY_MB = 256;
export const MIN_CPUS = 0.25;
export const DEVCONTAINER_TRUST = 'devcontainer';
export const BUILD_TRUST = 'devcontainer-build';
export const COMPOSE_TRUST = 'compose';
export const MAX_SERVICES = 16;
export const MAX_START_COMMANDS = 16;
export const MAX_CHECKS = 16;
export const CHECK_LIMIT_SECONDS = 1800;

const memoryMb = z.int().min(MIN_MEMORY_MB).max(1_048_576).describe('MiB');
const cpus = z.number().min(MIN_CPUS).max(1024);

export const limits = z.object({ memoryMb, cpus });
export type Limits = z.infer<typeof limits>;

export const DEFAULT_LIMITS: Limits = { memoryMb: 4096, cpus: 4 };

export const sandboxPolicy = z.object({
  ceiling: limits.default({ memoryMb: 8192, cpus: 8 }).describe('The most that a sandbox or a build gets'),
  dockerfiles: z.enum(['admins', 'maintainers']).default('admins').describe('Who may write one'),
  buildNetwork: z.enum(['default', 'host', 'none']).default('default').describe('Of its RUN steps'),
});
export type SandboxPolicy = z.infer<typeof sandboxPolicy>;

const script = z
  .string()
  .max(65_536)
  .regex(/\S/, 'It cannot be blank')
  .refine((text) => !text.includes('\0'), 'It cannot hold a NUL character');

export const imageChoice = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('name'), name: z.string().trim().max(255) }),
  z.object({ kind: z.literal('dockerfile'), dockerfile: script }),
]);
export type ImageChoice = z.infer<typeof imageChoice>;

export const check = z.strictObject({
  name: z
    .string()
    .trim()
    .min(1)
    .max(63)
    .regex(/^[^\r\n]*$/, 'It must be one line'),
  command: script.max(8192).describe('Run by `bash -e` in /workspace. Exit status 0 is a pass'),
  timeoutSeconds: z.int().min(1).max(7200).optional().describe(`By default ${CHECK_LIMIT_SECONDS}`),
});
export type Check = z.infer<typeof check>;

/** What is left out comes from a trusted devcontainer.json, or else is Berth's default. */
export const setupChoices = z.strictObject({
  image: imageChoice.optional(),
  memoryMb: memoryMb.optional(),
  cpus: cpus.optional(),
  command: script.optional().describe('Run by bash, to prepare workspaces'),
  composeFile: z.string().trim().min(1).max(1024).optional().describe('A path in the repository'),
  services: z.array(serviceChoice).max(MAX_SERVICES).optional(),
  start: z.array(startCommand).max(MAX_START_COMMANDS).optional(),
  checks: z.array(check).max(MAX_CHECKS).optional().describe('What a proof runs, in this order'),
  requireProof: z
    .boolean()
    .optional()
    .describe('A pull request leaves draft only with a passing proof of its head'),
});
export type SetupChoices = z.infer<typeof setupChoices>;

export const imageBuild = z.object({
  phase: z.enum(['building', 'ready', 'failed']),
  failure: z.string().optional(),
  log: z.string().describe('Its end'),
});
export type ImageBuild = z.infer<typeof imageBuild>;

/** Without its variables and files, which may hold passwords. */
const serviceInForce = z.object({
  name: z.string(),
  image: z.string(),
  ports: z.array(z.object({ target: z.int(), published: z.int() })),
  source: z.string().optional().describe('The compose file that it comes from'),
});

export const projectSetup = z.object({
  choices: setupChoices,
  policy: sandboxPolicy,
  inForce: z.object({
    image: imageChoice.optional(),
    limits,
    command: z.string().optional(),
    services: z.array(serviceInForce).optional().describe('They run only where the back end takes images'),
    start: z.array(startCommand).optional(),
    ports: z.array(z.int()).optional().describe("A dev container's `forwardPorts`, except those of services"),
    env: z
      .record(z.string(), z.string())
      .optional()
      .describe("A dev container's. The project's variables come first"),
  }),
  takesImages: z.boolean().describe('Whether the back end honours images and limits'),
  build: imageBuild.optional().describe('Of the image in force, once it has been asked for'),
  composeFiles: z.array(z.string()).describe('Those that the default branch has in the usual places'),
  warnings: z.array(z.string()),
});
export type ProjectSetup = z.infer<typeof projectSetup>;

const setupEnd = z.object({
  outcome: z.enum(['exited', 'stopped', 'timed_out', 'lost']).describe('`lost`: its sandbox or server ended'),
  exitCode: z.number().nullable(),
});
export type SetupEnd = z.infer<typeof setupEnd>;

export const setupEvents = [
  z.object({ type: z.literal('setup.started'), command: z.string() }),
  z.object({ type: z.literal('setup.ended'), ...setupEnd.shape, log: z.string() }),
] as const;

export const sessionSetup = z.object({
  command: z.string().optional().describe('What would run now'),
  run: z
    .object({ command: z.string(), startedAt: z.string(), log: z.string(), end: setupEnd.optional() })
    .optional()
    .describe('The latest'),
});
export type SessionSetup = z.infer<typeof sessionSetup>;

/** Completes "The set-up command ...". */
export function describeSetupEnd({ outcome, exitCode }: SetupEnd): string {
  if (outcome === 'stopped') return 'was stopped';
  if (outcome === 'timed_out') return 'ran out of time';
  if (outcome === 'lost') return 'was cut short';
  return exitCode === null ? 'was ended by a signal' : `exited with code ${exitCode}`;
}
