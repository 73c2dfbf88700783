// The task board. Each change reads and writes in one synchronous stretch, which is what makes a claim atomic.
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { type NewTask, type StoredTask, storedTask, type Task } from '@/lib/protocol/team';
import { cutLine } from '@/lib/text/cut';
import { worktreeOf } from '@/lib/text/worktrees';
import type { Database } from '@/server/db/database';
import { listTasks } from '@/server/db/team';
import type { Entry, SessionLog } from '@/server/log/session-log';
import { Refusal } from '@/server/platform/refusal';

const MAX_TASKS = 500;

/** An agent of the team. */
export interface Member {
  id: string;
  name: string;
}

/** Who makes a change: an agent, or a person through the main agent's events. */
export interface Actor {
  id: string;
  userId?: string;
}

export interface TaskEdit extends Partial<NewTask> {
  /** Keeps a pending task for this member, or with null for nobody. */
  owner?: string | null;
}

const conflict = (code: string, message: string): Refusal => new Refusal(409, code, message);

export function numbers(ids: string[]): string {
  return ids.map((id) => `#${id}`).join(', ');
}

export class Board {
  constructor(
    private readonly database: Database,
    private readonly log: SessionLog,
  ) {}

  all(): Task[] {
    return withLinks(listTasks(this.database, this.log.sessionId));
  }

  get(id: string): Task {
    return requireTask(this.all(), id);
  }

  heldBy(name: string): Task | undefined {
    return this.all().find(({ status, owner }) => status === 'in_progress' && owner === name);
  }

  /** A task that is kept for the member comes before those that anyone may take. */
  nextFor(name: string): Task | undefined {
    const ready = this.all().filter(
      ({ status, blockedBy }) => status === 'pending' && blockedBy.length === 0,
    );
    return ready.find(({ owner }) => owner === name) ?? ready.find(({ owner }) => owner === null);
  }

  add(edit: NewTask & TaskEdit, by: Actor): Task {
    const tasks = this.all();
    if (tasks.length >= MAX_TASKS) throw conflict('board_full', `A board holds at most ${MAX_TASKS} tasks.`);
    const id = String(tasks.length + 1);
    const blank = { owner: null, dependsOn: [], branch: null, conflicts: [] };
    const task: StoredTask = { id, subject: '', description: '', status: 'pending', ...blank };
    return this.#edit([...tasks, task], id, edit, by);
  }

  /** `blockedBy` and `blocks` are added to those that it has. */
  edit(id: string, edit: TaskEdit, by: Actor): Task {
    return this.#edit(this.all(), id, edit, by);
  }

  /** With a `branch` the member moves to the task's worktree. `more` is stored in the same transaction. */
  claim(id: string, member: Member, branch: string | null, more: Entry[] = []): Task {
    const task = this.get(id);
    if (task.status === 'in_progress' && task.owner === member.name) return task;
    requireFree(task, member);
    const held = this.heldBy(member.name);
    if (held)
      throw conflict('busy', `You hold task #${held.id}. Complete it, or set it back to pending, first.`);
    const claimed = {
      ...task,
      status: 'in_progress' as const,
      owner: member.name,
      branch: task.branch ?? branch,
    };
    const move: Entry[] = claimed.branch ? [[member.id, { type: 'agent.moved', cwd: worktreeOf(id) }]] : [];
    this.log.appendAll([changed(member.id, claimed), ...move, ...more]);
    return claimed;
  }

  /** Refuses unless the member holds the task, or could claim it. */
  requireFinishable(id: string, member: Member): Task {
    const task = this.get(id);
    if (task.status !== 'in_progress' || task.owner !== member.name) requireFree(task, member);
    return task;
  }

  complete(id: string, member: Member): void {
    const task = this.requireFinishable(id, member);
    const done = changed(member.id, { ...task, status: 'completed', owner: member.name, conflicts: [] });
    this.log.appendAll([done, ...movesBack(task, member)]);
  }

  noteConflicts(id: string, conflicts: string[], by: Actor): void {
    this.log.appendAll([changed(by.id, { ...this.get(id), conflicts })]);
  }

  /** Ends a hold on the task, if there is one. A cancelled task blocks nothing. Its worktree stays either way. */
  setBack(id: string, status: 'pending' | 'cancelled', holder: Member | undefined, by: Actor): void {
    const task = this.get(id);
    if (!isOpen(task)) throw conflict('finished', `Task #${id} is ${task.status}. Create another instead.`);
    const entry = changed(by.id, { ...task, status, owner: null });
    this.log.appendAll([entry, ...(holder ? movesBack(task, holder) : [])], by.userId);
  }

  /** What puts a member's tasks back on the board, for the caller to store with the reason. */
  releaseOf(member: Member): Entry[] {
    return this.all()
      .filter((task) => isOpen(task) && task.owner === member.name)
      .flatMap((task) => [
        changed(member.id, { ...task, status: 'pending', owner: null }),
        ...movesBack(task, member),
      ]);
  }

  #edit(tasks: StoredTask[], id: string, edit: TaskEdit, by: Actor): Task {
    const task = requireTask(tasks, id);
    if (!isOpen(task))
      throw conflict('finished', `Task #${id} is ${task.status}, and can no longer be changed.`);
    const { subject = task.subject, description = task.description, owner = task.owner } = edit;
    if (owner !== task.owner && task.status !== 'pending')
      throw conflict('held', `Task #${id} is held by ${task.owner}. Set it back to pending first.`);

    const waitingFor = (waiter: StoredTask, ids: string[]): StoredTask => {
      const added = ids.filter((each) => !waiter.dependsOn.includes(each));
      const blockers = added.map((each) => requireTask(tasks, each)).filter(isOpen);
      if (blockers.length > 0 && waiter.status !== 'pending')
        throw conflict('started', `Task #${waiter.id} is ${waiter.status}, so it cannot wait for another.`);
      return { ...waiter, dependsOn: [...new Set([...waiter.dependsOn, ...added])] };
    };
    const edited = new Map([
      [id, waitingFor({ ...task, subject, description, owner }, edit.blockedBy ?? [])],
    ]);
    for (const other of edit.blocks ?? [])
      edited.set(other, waitingFor(edited.get(other) ?? requireTask(tasks, other), [id]));

    const cycle = findCycle(
      tasks.map((each) => edited.get(each.id) ?? each),
      id,
    );
    if (cycle) {
      const chain = cycle.map((each) => `#${each}`).join(' waits for ');
      throw conflict('cycle', `That would make a cycle: ${chain}. Nothing was changed.`);
    }
    this.log.appendAll(
      [...edited.values()].map((each) => changed(by.id, each)),
      by.userId,
    );
    return this.get(id);
  }
}

function requireTask<Kind extends StoredTask>(tasks: Kind[], id: string): Kind {
  const task = tasks.find((each) => each.id === id);
  if (task) return task;
  throw new Refusal(400, 'unknown_task', `There is no task #${cutLine(id, 20)} on the board.`);
}

function requireFree({ id, status, owner, blockedBy }: Task, member: Member): void {
  if (status === 'in_progress') throw conflict('held', `Task #${id} is held by ${owner}.`);
  if (status !== 'pending') throw conflict('finished', `Task #${id} is already ${status}.`);
  if (blockedBy.length > 0) throw conflict('blocked', `Task #${id} still waits for ${numbers(blockedBy)}.`);
  if (owner !== null && owner !== member.name) throw conflict('kept', `Task #${id} is kept for ${owner}.`);
}

function changed(agentId: string, task: StoredTask): Entry {
  return [agentId, { type: 'task.changed', task: storedTask.parse(task) }];
}

function movesBack({ status, branch }: Task, { id }: Member): Entry[] {
  return status === 'in_progress' && branch ? [[id, { type: 'agent.moved', cwd: WORKSPACE }]] : [];
}

export function isOpen({ status }: StoredTask): boolean {
  return status === 'pending' || status === 'in_progress';
}

export function withLinks(tasks: StoredTask[]): Task[] {
  const open = new Set(tasks.filter(isOpen).map(({ id }) => id));
  const blocks = new Map(tasks.map(({ id }): [string, string[]] => [id, []]));
  for (const { id, dependsOn } of tasks) for (const other of dependsOn) blocks.get(other)?.push(id);
  return tasks.map((task) => ({
    ...task,
    blockedBy: task.dependsOn.filter((id) => open.has(id)),
    blocks: blocks.get(task.id) ?? [],
  }));
}

/** The chain by which a task waits for itself, from it and back to it. */
function findCycle(tasks: StoredTask[], id: string): string[] | undefined {
  const dependsOn = new Map(tasks.map((task) => [task.id, task.dependsOn]));
  const visited = new Set<string>();
  const walk = (from: string): string[] | undefined => {
    for (const next of dependsOn.get(from) ?? []) {
      if (next === id) return [from, id];
      if (visited.has(next)) continue;
      visited.add(next);
      const rest = walk(next);
      if (rest) return [from, ...rest];
    }
    return undefined;
  };
  return walk(id);
}
