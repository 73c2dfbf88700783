// One proof: the checks on its commit, and those that failed once more on its base.
import { createHmac } from 'node:crypto';
import { messageOf } from '@/lib/protocol/errors';
import type { CheckResult, Proof, ProofResult, TouchedFile } from '@/lib/protocol/proofs';
import { cutMiddle } from '@/lib/text/cut';
import type { Core } from '@/server/feature';
import type { Setup } from '@/server/features/setup';
import { orAbort } from '@/server/platform/abort';
import type { ProjectMirror } from '@/server/projects/upstream';
import { keyOf } from '@/server/sandbox/images';
import { fingerprintOf } from '@/server/sandbox/services';
import { CheckRun, type Recipe, type RunServices, waiting } from './check-run';
import { findBaseResult, type ProofRow, saveBaseResult } from './queries';
import { baseOf, withSource } from './source';
import { touchedFiles } from './touched-files';

const MAX_TOUCHED = 200;
const PROBLEM_CHARS = 2000;

export interface ProofServices
  extends RunServices,
    Pick<Setup, 'setups'>,
    Pick<Core, 'projects' | 'sessions' | 'vault'> {}

export class ProofRun {
  #stage: NonNullable<Proof['stage']> = 'queued';
  #checks?: CheckRun;
  #baseCommit?: string;
  #touched: TouchedFile[] = [];
  #onBase?: boolean[];
  #problem?: string;
  #working?: Promise<void>;
  readonly #ending = new AbortController();

  constructor(
    private readonly context: ProofServices,
    readonly row: ProofRow,
    private readonly onChange: () => void,
  ) {}

  get stage(): NonNullable<Proof['stage']> {
    const begun = this.#checks?.checks.some(({ status }) => status !== 'waiting');
    return this.#stage === 'preparing' && begun ? 'checks' : this.#stage;
  }

  /** Somebody ended it, so its failures say nothing of the commit. */
  get stopped(): boolean {
    return this.#ending.signal.aborted;
  }

  /** As far as it has come. */
  get result(): ProofResult {
    const { checks = this.row.checks.map(waiting), setup, prepared = false, notes = [] } = this.#checks ?? {};
    const problem = this.#checks?.problem ?? this.#problem;
    return {
      checks: checks.map((check, index): CheckResult => {
        if (check.status === 'waiting' && problem) return { ...check, status: 'skipped' };
        if (check.status !== 'failed' || !this.#onBase) return check;
        const passed = this.#onBase[index];
        return { ...check, onBase: passed === undefined ? 'unknown' : passed ? 'passed' : 'failed' };
      }),
      setup,
      prepared,
      baseCommit: this.#baseCommit,
      touched: this.#touched.slice(0, MAX_TOUCHED),
      totalTouched: this.#touched.length,
      notes,
      problem,
      undecided: (problem && this.stopped && checks.every(({ exitCode }) => !exitCode)) || undefined,
    };
  }

  stop(cause: string): void {
    this.#ending.abort(new Error(cause));
  }

  /** Resolves once its sandboxes are gone. Never rejects. */
  async run(): Promise<void> {
    const { signal } = this.#ending;
    try {
      signal.throwIfAborted();
      this.#stage = 'preparing';
      this.onChange();
      // The session's sandbox, which gives the bundle, may keep it waiting.
      const proving = withSource(this.context, this.row, (source) => (this.#working = this.#prove(source)));
      await orAbort(proving, signal);
    } catch (error) {
      await this.#working?.catch(() => {});
      const secrets = this.context.variables.maskOf(this.row.projectId);
      this.#problem = cutMiddle(secrets.mask(messageOf(error)), PROBLEM_CHARS);
    }
  }

  async #prove(source: ProjectMirror): Promise<void> {
    const { signal } = this.#ending;
    const { commit, checks } = this.row;
    signal.throwIfAborted();
    const recipe = await this.#recipe();
    this.#baseCommit = await baseOf(source.folder, this.row);
    const commands = [recipe.setup ?? '', ...checks.map(({ command }) => command)];
    this.#touched = await touchedFiles(source.folder, this.#baseCommit, commit, commands);
    this.#checks = new CheckRun(this.context, recipe, this.onChange);
    await this.#checks.run(source, commit, signal);

    const needed = this.#checks.checks.findLastIndex(({ status }) => status === 'failed') + 1;
    if (needed === 0 || this.#checks.problem) return;
    this.#stage = 'base';
    this.onChange();
    this.#onBase = await this.#tryBase(recipe, this.#checks, needed);
  }

  async #recipe(): Promise<Recipe> {
    const { services, setups, variables } = this.context;
    const { projectId, checks } = this.row;
    const spec = await setups.specOf(projectId);
    return {
      projectId,
      checks,
      spec: { ...spec, services: spec.services && (await services.ofProject(projectId)) },
      env: await variables.ofProject(projectId),
      setup: (await setups.of(projectId)).inForce.command,
    };
  }

  /** Whether each of the first `needed` checks passes there. A later one may need what an earlier one built. */
  async #tryBase(recipe: Recipe, own: CheckRun, needed: number): Promise<boolean[]> {
    const { database, projects, vault } = this.context;
    const { projectId, spec, env, setup, checks } = recipe;
    const commit = this.#baseCommit;
    if (!commit) return [];
    if (commit === this.row.commit) return own.checks.map(({ status }) => status === 'passed');

    // Keyed, since a plain hash would let a copy of the database confirm a guess at a secret.
    const parts = [
      spec.image && keyOf(spec.image),
      spec.limits,
      spec.services?.map(fingerprintOf),
      env,
      setup,
    ];
    const hash = createHmac('sha256', vault.derive('proofs')).update(JSON.stringify([...parts, checks]));
    const key = { projectId, commit, recipe: hash.digest('hex') };
    const known = findBaseResult(database, key);
    if (known.length >= needed) return known;

    const run = new CheckRun(this.context, { ...recipe, checks: checks.slice(0, needed) }, () => {});
    await run.run(projects.mirrorOf(projectId), commit, this.#ending.signal);
    if (run.problem) return known;
    const passed = run.checks.map(({ status }) => status === 'passed');
    // A refused host, a service in trouble or a busy machine may be mended by the next time.
    const isSure = run.checks.every(({ exitCode }) => exitCode === 0 || (exitCode && run.notes.length === 0));
    if (isSure) saveBaseResult(database, key, passed);
    return passed;
  }
}
