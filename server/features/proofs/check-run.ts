// The checks on one commit, in a sandbox of their own: the checkout, services and set-up, and then each in turn.
import { runCommand, stopAgentProcesses } from '@/lib/executor/commands';
import { measureSpace } from '@/lib/executor/space';
import { messageOf } from '@/lib/protocol/errors';
import { type CommandResult, failureOf } from '@/lib/protocol/proofs';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { type Check, CHECK_LIMIT_SECONDS } from '@/lib/protocol/setup';
import { cutMiddle, tailOf } from '@/lib/text/cut';
import type { Core } from '@/server/feature';
import type { Services } from '@/server/features/services';
import { adopt, dropBuiltFiles, type Setup, tidyCopy, UnattendedNetwork } from '@/server/features/setup';
import { orAbort } from '@/server/platform/abort';
import { newId } from '@/server/platform/ids';
import { checkOut } from '@/server/projects/check-out';
import type { ProjectMirror } from '@/server/projects/upstream';
import { MEGABYTE } from '@/server/projects/workspace-script';
import type { WantedSpec } from '@/server/sandbox/on-demand-sandbox';
import type { Sandbox } from '@/server/sandbox/sandbox';
import type { ProofSandboxes } from './proof-sandboxes';

const LOG_CHARS = 20_000;
const NOTE_CHARS = 2000;
const MAX_NOTES = 20;
const READY_LIMIT_MS = 60 * 60_000;
const TIDY_LIMIT_MS = 60_000;
const AUTHOR = { name: 'Berth', email: 'berth@localhost' };

export interface RunServices
  extends Pick<Core, 'database' | 'disk' | 'outbound' | 'ruleBook' | 'settings'>,
    Pick<Setup, 'prepared' | 'variables'> {
  services: Services;
  proofSandboxes: ProofSandboxes;
}

/** All but the commit comes from the project's settings. */
export interface Recipe {
  projectId: string;
  spec: WantedSpec;
  env: Record<string, string>;
  setup?: string;
  checks: Check[];
}

export const waiting = ({ name, command }: Check): CommandResult => ({
  name,
  command,
  status: 'waiting',
  log: '',
});

/**
 * Only a command that ends well prints the token. So exit code 0 from a shell or an executor that earlier code has
 * replaced is no pass.
 */
const scriptFor = (token: string, options: string): string =>
  [
    '__check=$BERTH_CHECK',
    'unset BERTH_CHECK',
    `(set ${options}; eval "$__check")`,
    '__ended=$?',
    `((__ended)) || builtin printf '\\n%s\\n' ${token}`,
    'exit $__ended',
  ].join('; ');

export class CheckRun {
  readonly checks: CommandResult[];
  setup?: CommandResult;
  prepared = false;
  /** Why the checks did not all run. */
  problem?: string;
  readonly #notes: string[] = [];
  readonly #network: UnattendedNetwork;
  readonly #ending = new AbortController();

  constructor(
    private readonly context: RunServices,
    private readonly recipe: Recipe,
    private readonly onChange: () => void,
  ) {
    this.checks = recipe.checks.map(waiting);
    this.#network = new UnattendedNetwork(context, recipe.projectId, 'proof');
  }

  get notes(): string[] {
    return [...this.#notes.slice(0, MAX_NOTES), ...this.#network.notes].map((note) =>
      cutMiddle(this.#mask(note), NOTE_CHARS),
    );
  }

  /** Resolves once its sandbox is gone. */
  async run(source: ProjectMirror, commit: string, stop: AbortSignal): Promise<void> {
    const signal = AbortSignal.any([stop, this.#ending.signal]);
    await this.context.proofSandboxes.use(this.recipe.spec, async (id, sandbox) => {
      try {
        const preparing = this.#prepare(id, sandbox, { source, commit }, signal);
        const env = await this.#within(
          READY_LIMIT_MS,
          'Its sandbox was not ready after an hour.',
          preparing,
          signal,
        );
        for (const [index, check] of this.recipe.checks.entries()) {
          const result = (this.checks[index] = waiting(check));
          await this.#execute(sandbox, result, check.timeoutSeconds, { CI: 'true', ...env }, signal);
        }
      } catch (error) {
        this.problem = cutMiddle(this.#mask(messageOf(error)), NOTE_CHARS);
      }
      this.#end('It has ended.');
    });
    for (const check of this.checks) if (check.status === 'waiting') check.status = 'skipped';
  }

  /** Gives the variables for the checks. */
  async #prepare(
    id: string,
    sandbox: Sandbox,
    { source, commit }: { source: ProjectMirror; commit: string },
    signal: AbortSignal,
  ): Promise<Record<string, string>> {
    const { disk, prepared, services } = this.context;
    const { projectId, setup } = this.recipe;
    signal.throwIfAborted();
    if (disk.isFull()) throw new Error('The disk is full.');
    const isCopy = await prepared.copyIfItFits({ projectId, folder: source.folder, commit }, id, signal);
    signal.throwIfAborted();
    const checkout = { sessionId: id, projectId, ref: commit, commit, branch: 'berth/proof', author: AUTHOR };
    this.#notes.push(...(await checkOut(sandbox, source, checkout)));
    // The next call would start it again, without its services and its proxy.
    sandbox.onState(({ detail = '' }) => this.#end(`Its sandbox stopped. ${detail}`.trim()));
    if (isCopy && setup !== undefined) {
      await tidyCopy(sandbox, { restored: false });
      await dropBuiltFiles(sandbox, setup);
      this.prepared = (await adopt(sandbox, setup)) !== undefined;
    }

    const { hostNames, troubles } = await services.lend(projectId, { id, sandbox, signal });
    this.#notes.push(...troubles);
    const env = { ...this.recipe.env, ...(await this.#network.open(sandbox, signal, hostNames)) };
    this.#watchSize(sandbox, signal).catch(() => {});
    if (setup === undefined || this.prepared) return env;
    this.setup = waiting({ name: 'Set-up', command: setup });
    await this.#execute(sandbox, this.setup, undefined, env, signal);
    if (this.setup.status === 'failed')
      throw new Error(`The set-up command failed. ${failureOf(this.setup)}`);
    return env;
  }

  /** Rejects if nothing more can run. */
  async #execute(
    sandbox: Sandbox,
    result: CommandResult,
    limitSeconds: number | undefined,
    env: Record<string, string>,
    signal: AbortSignal,
  ): Promise<void> {
    signal.throwIfAborted();
    const [token, late, began] = [newId(), new AbortController(), performance.now()];
    const seconds = limitSeconds ?? CHECK_LIMIT_SECONDS;
    const timer = setTimeout(() => late.abort(), seconds * 1000);
    const secrets = this.context.variables.maskOf(this.recipe.projectId);
    const withoutToken = (text: string): string => text.replace(`\n${token}\n`, '');
    let held = '';
    const onProgress = ({ text }: { text: string }): void => {
      const masked = secrets.maskSoFar(held + text);
      held = masked.held;
      result.log = tailOf(withoutToken(result.log + masked.shown), LOG_CHARS);
      this.onChange();
    };
    result.status = 'running';
    try {
      // Set-up runs as it does in a session.
      const command = scriptFor(token, result === this.setup ? '+e' : '-eo pipefail');
      const input = { id: newId(), command, cwd: WORKSPACE, env: { ...env, BERTH_CHECK: result.command } };
      const options = { signal: AbortSignal.any([signal, late.signal]), onProgress };
      const { exitCode, output } = await sandbox.call(runCommand, { ...input, maxChars: LOG_CHARS }, options);
      result.log = cutMiddle(this.#mask(withoutToken(output)), LOG_CHARS + NOTE_CHARS);
      if (exitCode === null) result.failure = 'A signal ended it.';
      else if (exitCode === 0 && !output.includes(token))
        result.failure =
          'The sandbox reported success without having run it. Earlier code changed the shell.';
      else result.exitCode = exitCode;
    } catch (error) {
      if (!late.signal.aborted) throw error;
      result.failure = `It was stopped after ${seconds} ${seconds === 1 ? 'second' : 'seconds'}.`;
    } finally {
      clearTimeout(timer);
      if (result.exitCode === undefined) result.failure ??= 'It was cut short.';
      result.status = result.exitCode === 0 ? 'passed' : 'failed';
      result.durationMs = Math.round(performance.now() - began);
      this.onChange();
    }
    // What it left running could change the next one's files or answer in its services' place.
    const ending = sandbox.call(stopAgentProcesses, {}, { signal });
    const { survivors } = await this.#within(TIDY_LIMIT_MS, 'Its sandbox stopped answering.', ending, signal);
    if (survivors > 0) throw new Error(`${result.name} left programs running that could not be ended.`);
  }

  async #watchSize(sandbox: Sandbox, signal: AbortSignal): Promise<void> {
    const { workspaceMb } = this.context.settings;
    for (let left = workspaceMb * MEGABYTE; left >= 0; ) {
      const { bytes } = await sandbox.call(measureSpace, { afterGrowthOf: left }, { signal });
      left = workspaceMb * MEGABYTE - bytes;
    }
    this.#end(`Its files grew past a workspace's quota of ${workspaceMb} MB.`);
  }

  #within<Result>(ms: number, cause: string, work: Promise<Result>, signal: AbortSignal): Promise<Result> {
    const timer = setTimeout(() => this.#end(cause), ms);
    return orAbort(work, signal).finally(() => clearTimeout(timer));
  }

  #end(cause: string): void {
    this.#ending.abort(new Error(cause));
  }

  #mask(text: string): string {
    return this.context.variables.maskOf(this.recipe.projectId).mask(text);
  }
}
