import pLimit from 'p-limit';
import { runCommand } from '@/lib/executor/commands';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { Task } from '@/lib/protocol/team';
import { cutLine } from '@/lib/text/cut';
import { worktreeOf } from '@/lib/text/worktrees';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import type { Session } from '@/server/session/session';
import { CONFLICT_EXIT, SCRIPTS } from './worktree-script';

const LIMIT_MS = 10 * 60_000;
const MAX_CONFLICTS = 100;
const MAX_CAUSE_CHARS = 2000;

/** The tasks' worktrees. One git operation runs at a time, and Stop does not cut it short. */
export class Worktrees {
  readonly #inTurn = pLimit(1);
  /** For whom each task's worktree is known to be in order. */
  readonly #openFor = new Map<string, Task['owner']>();

  constructor(private readonly session: Session) {}

  branchFor(taskId: string): string {
    return `${this.session.row.branch}-task-${taskId}`;
  }

  /** A task that has been held before keeps the work that is in its worktree. */
  async open(task: Task): Promise<void> {
    if (this.#openFor.get(task.id) === task.owner) return;
    await this.#run('open', task, 'worktree could not be made');
    this.#openFor.set(task.id, task.owner);
  }

  /** Commits what is in the worktree, and merges it into the session's branch. Gives the files that conflict. */
  async merge(task: Task): Promise<string[]> {
    // If the sandbox dies meanwhile, the merge must be undone before its owner edits on, since that resets the files.
    this.#openFor.delete(task.id);
    return (await this.#run('merge', task, 'work could not be merged')).slice(0, MAX_CONFLICTS);
  }

  /** Says whether it is gone. It stays if anything in it is not merged. */
  close(task: Task): Promise<boolean> {
    return this.#run('close', task, 'worktree stays').then(
      () => true,
      () => false,
    );
  }

  async #run(script: keyof typeof SCRIPTS, { id, subject }: Task, failure: string): Promise<string[]> {
    const env = {
      TASK: id,
      SUBJECT: subject.replaceAll(/\p{Cc}+/gu, ' '),
      TREE: worktreeOf(id),
      BRANCH: this.branchFor(id),
      SESSION_BRANCH: this.session.row.branch,
    };
    const { workspace } = this.session;
    const running = this.#inTurn(() =>
      workspace.call(
        runCommand,
        { id: newId(), command: SCRIPTS[script], cwd: WORKSPACE, env },
        { signal: AbortSignal.timeout(LIMIT_MS) },
      ),
    );
    const { exitCode, output } = await workspace.finish(running);
    if (exitCode === 0) return [];
    if (exitCode === CONFLICT_EXIT) return output.trim().split('\n');
    const cause = exitCode === null ? 'git was killed. Try again.' : cutLine(output.trim(), MAX_CAUSE_CHARS);
    throw new Refusal(409, 'git', `Task #${id}'s ${failure}: ${cause}`);
  }
}
