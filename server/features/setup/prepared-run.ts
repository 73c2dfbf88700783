// One preparation: the default branch is checked out in a sandbox of its own, and the set-up command runs there.
import { runCommand, stopAgentProcesses } from '@/lib/executor/commands';
import { OperationFailure } from '@/lib/executor/operation';
import { measureSpace } from '@/lib/executor/space';
import type { User } from '@/lib/protocol/accounts';
import { messageOf } from '@/lib/protocol/errors';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { describeSetupEnd } from '@/lib/protocol/setup';
import { tailOf } from '@/lib/text/cut';
import type { Core } from '@/server/feature';
import { orAbort } from '@/server/platform/abort';
import { checkOut } from '@/server/projects/check-out';
import type { Destination } from '@/server/sandbox/network/destination';
import type { WantedSpec } from '@/server/sandbox/on-demand-sandbox';
import type { Sandbox } from '@/server/sandbox/sandbox';
import type { SecretMask } from '@/server/secrets/mask';
import { withNotes } from '@/server/tools/wording';
import { noteCheckout, seal } from './prepared-files';
import { UnattendedNetwork } from './unattended-network';

export const SETUP_LIMIT_MS = 30 * 60_000;
export const SETUP_LOG_CHARS = 30_000;
const MEGABYTE = 2 ** 20;
const DISK_IS_FULL = 'The disk is full.';
const NO_SPACE = /No space left on device|ENOSPC|Disk quota exceeded/i;
const NO_SERVICES =
  "The project's services do not run during a preparation. A step that needs one, such as a migration, belongs in a start command.";

export type RunServices = Pick<
  Core,
  'database' | 'disk' | 'outbound' | 'projects' | 'ruleBook' | 'sandboxes' | 'settings'
> & { onOutput: (projectId: string) => void };

export interface Recipe {
  projectId: string;
  commit: string;
  command: string;
  env: Record<string, string>;
  spec: WantedSpec;
  secrets: SecretMask;
}

export type Outcome = { log: string; refused: Destination[] } & (
  | { status: 'ready'; image: string; bytes: number }
  | { status: 'failed'; failure: string }
);

export class PreparationRun {
  /** With the secrets masked. */
  log = '';
  readonly #network: UnattendedNetwork;
  readonly #ending = new AbortController();

  constructor(
    private readonly services: RunServices,
    readonly id: string,
    private readonly recipe: Recipe,
    readonly person: User,
  ) {
    this.#network = new UnattendedNetwork(services, recipe.projectId, 'preparation');
  }

  stop(cause: string): void {
    this.#ending.abort(new Error(cause));
  }

  /** Never rejects. If it fails, its sandbox is the caller's to remove. */
  async run(): Promise<Outcome> {
    const { signal } = this.#ending;
    const late = setTimeout(() => this.stop('It was not ready after 30 minutes.'), SETUP_LIMIT_MS);
    let end;
    try {
      signal.throwIfAborted();
      end = { status: 'ready' as const, ...(await orAbort(this.#prepare(signal), signal)) };
    } catch (error) {
      end = { status: 'failed' as const, failure: this.recipe.secrets.mask(this.#causeOf(error)) };
    }
    clearTimeout(late);
    this.stop('It has ended.');
    const { notes, refused } = this.#network;
    const log = this.recipe.secrets.mask(withNotes(this.log.trimEnd(), ...notes));
    return { ...end, log, refused: [...refused.values()] };
  }

  async #prepare(signal: AbortSignal): Promise<{ image: string; bytes: number }> {
    const { disk, projects, sandboxes } = this.services;
    const { id, recipe } = this;
    const { projectId, commit, command } = recipe;
    if (disk.isFull()) throw new Error(DISK_IS_FULL);
    const image = await sandboxes.imageOf(recipe.spec);
    signal.throwIfAborted();
    // What a service holds would not be in the copies.
    const sandbox = sandboxes.lend(id, { ...recipe.spec, services: undefined });
    const release = sandbox.hold();
    signal.addEventListener('abort', release);

    const mirror = projects.mirrorOf(projectId);
    const ref = mirror.defaultBranch;
    const checkout = { sessionId: id, projectId, ref, commit, branch: 'berth/prepared', author: this.person };
    const problems = await checkOut(sandbox, mirror, checkout);
    if (problems.length > 0) throw new Error(problems.join('\n'));
    await noteCheckout(sandbox, command);
    await this.#runCommand(sandbox, signal);

    const { survivors } = await sandbox.call(stopAgentProcesses, {}, { signal });
    if (survivors > 0) await sandbox.stop('The set-up command left programs running.');
    await seal(sandbox, { id, commit, command });
    const bytes = await this.#measure(sandbox, signal);
    await sandboxes.remove(id, { keepFiles: true });
    return { image, bytes };
  }

  async #runCommand(sandbox: Sandbox, signal: AbortSignal): Promise<void> {
    const { command, secrets, spec } = this.recipe;
    const over = new AbortController();
    const meanwhile = AbortSignal.any([signal, over.signal]);
    let held = '';
    const onProgress = ({ text }: { text: string }): void => {
      const masked = secrets.maskSoFar(held + text);
      held = masked.held;
      this.log = tailOf(this.log + masked.shown, SETUP_LOG_CHARS);
      this.services.onOutput(this.recipe.projectId);
    };
    try {
      const env = { ...this.recipe.env, ...(await this.#network.open(sandbox, meanwhile)) };
      void this.#watchSize(sandbox, meanwhile).catch(() => {});
      const input = { id: this.id, command, cwd: WORKSPACE, env };
      const { exitCode, output } = await sandbox.call(runCommand, input, { signal, onProgress });
      this.log = secrets.mask(output);
      if (exitCode === 0) return;
      const { notes } = this.#network;
      const hints = notes.size > 0 ? [...notes] : spec.services ? [NO_SERVICES] : [];
      const full = NO_SPACE.test(output) ? [DISK_IS_FULL] : hints;
      const end = `The set-up command ${describeSetupEnd({ outcome: 'exited', exitCode })}.`;
      throw new Error([end, ...full].join(' '));
    } finally {
      over.abort();
    }
  }

  async #watchSize(sandbox: Sandbox, signal: AbortSignal): Promise<void> {
    const quota = this.services.settings.workspaceMb * MEGABYTE;
    for (let bytes = 0; ; ) bytes = await this.#measure(sandbox, signal, quota - bytes);
  }

  /** Ends the preparation if no session could keep so much. */
  async #measure(sandbox: Sandbox, signal: AbortSignal, afterGrowthOf?: number): Promise<number> {
    const { workspaceMb } = this.services.settings;
    const { bytes } = await sandbox.call(measureSpace, { afterGrowthOf }, { signal });
    const usedMb = Math.ceil(bytes / MEGABYTE);
    if (usedMb > workspaceMb)
      this.stop(
        `It takes ${usedMb} MB, over a workspace's quota of ${workspaceMb} MB. An admin can raise BERTH_WORKSPACE_MB.`,
      );
    signal.throwIfAborted();
    return bytes;
  }

  #causeOf(error: unknown): string {
    const cause = messageOf(error);
    const full = NO_SPACE.test(cause) || (error instanceof OperationFailure && error.code === 'no_space');
    return full ? `${DISK_IS_FULL} ${cause}` : cause;
  }
}
