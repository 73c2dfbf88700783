import { z } from 'zod';
import { isReadOnly } from '@/lib/protocol/permissions';
import { type Task, taskDescription, taskId, taskIds, taskStatus, taskSubject } from '@/lib/protocol/team';
import { worktreeOf } from '@/lib/text/worktrees';
import { prompt } from '@/server/platform/prompts';
import { lenientObject } from '@/server/tools/lenient';
import { type Tool, ToolFailure } from '@/server/tools/tool';
import { type Member, numbers } from './board';
import { NEEDS_PLAN } from './briefing';
import { THE_LEAD } from './roster';
import type { Team } from './team';
import { teamTool } from './team-tool';
import { taskInFull, taskLine } from './wording';

export const BOARD_TOOLS = ['TaskCreate', 'TaskUpdate', 'TaskGet', 'TaskList'];

const owner = z.string().optional().describe('Keeps a pending task for this teammate');

export function boardTools(team: Team, me: Member): Tool[] {
  const { board, roster } = team;
  const nameOf = (given?: string): string | undefined => given && roster.requireMember(given).name;

  const create = teamTool(
    'TaskCreate',
    'Adds a task to the board. Ids count up from "1", so one reply can create several that name each ' +
      'other. The description is all that its owner will know: say what to do, where, and how to check it.',
    lenientObject({
      subject: taskSubject,
      description: taskDescription.default(''),
      blockedBy: taskIds.optional(),
      blocks: taskIds.optional(),
      owner,
    }),
    (input) => `Created ${taskLine(board.add({ ...input, owner: nameOf(input.owner) }, me))}`,
  );

  const update = teamTool(
    'TaskUpdate',
    'Changes a task. `in_progress` claims it for you and moves you to its worktree. `completed` commits ' +
      "the worktree, merges it into the session's branch and unblocks its dependants; a conflict comes back " +
      'with the files named. `pending` gives it up and `cancelled` drops it; both keep its worktree.',
    lenientObject({
      taskId,
      status: z.preprocess((status) => (status === 'deleted' ? 'cancelled' : status), taskStatus).optional(),
      subject: taskSubject.optional(),
      description: taskDescription.optional(),
      addBlockedBy: taskIds.optional(),
      addBlocks: taskIds.optional(),
      owner,
    }),
    async ({ taskId: id, status, addBlockedBy: blockedBy, addBlocks: blocks, ...rest }) => {
      const edit = { ...rest, blockedBy, blocks, owner: nameOf(rest.owner) };
      const before = board.get(id);
      // After a restart, its owner cannot know whether the last attempt got through.
      if (status === 'completed' && before.status === status) {
        if (before.branch && !isReadOnly(team.session.policy)) await team.worktrees.close(before);
        return `Task #${id} is already completed.`;
      }
      if (status === 'cancelled' || (status === 'pending' && (before.status !== status || !edit.owner)))
        setBack(team, me, before, status);
      if (status !== 'cancelled' && Object.values(edit).some((value) => value !== undefined))
        board.edit(id, edit, me);
      if (status === 'completed') return team.finish(me, complete(team, me, id));
      const isForAnother = edit.owner !== undefined && edit.owner !== me.name;
      return status === 'in_progress' && !isForAnother ? claim(team, me, id) : taskLine(board.get(id));
    },
  );

  const get = teamTool('TaskGet', 'Shows one task in full.', lenientObject({ taskId }), ({ taskId: id }) => {
    const task = board.get(id);
    const { blocks, branch, status, conflicts } = task;
    return [
      taskLine(task),
      taskInFull(task),
      blocks.length > 0 && `Blocks ${numbers(blocks)}.`,
      branch && status !== 'completed' && `Worktree: ${worktreeOf(id)}, on ${branch}.`,
      conflicts.length > 0 && `Conflicts: ${conflicts.join(', ')}`,
    ]
      .filter(Boolean)
      .join('\n');
  });

  const list = teamTool(
    'TaskList',
    'Lists every task with its status, owner and blockers, and what each teammate is doing.',
    lenientObject({}),
    () => {
      const people = roster.all().map((teammate) => `${teammate.name} (${team.statusOf(teammate)})`);
      const tasks = board.all().map(taskLine).join('\n') || 'The board is empty.';
      return `${tasks}\nTeammates: ${people.join(', ') || 'none'}.`;
    },
  );

  return [create, update, get, list];
}

function requireMayWork(team: Team, me: Member): void {
  if (team.session.policy.mode === 'plan')
    throw new ToolFailure(
      'No task can be started or completed in plan mode. A person has to approve the plan first.',
    );
  if (team.roster.byId(me.id)?.needsPlan) throw new ToolFailure(NEEDS_PLAN);
}

async function claim(team: Team, me: Member, id: string): Promise<string> {
  requireMayWork(team, me);
  const task = team.claim(id, me);
  if (!task.branch || isReadOnly(team.session.policy)) return `You hold task #${id}.`;
  await team.enter(task, me);
  return `You hold task #${id}. Your working directory is now its worktree, ${worktreeOf(id)}.`;
}

/** The task counts as completed only once it is merged, so that its dependants start from its work. */
async function complete(team: Team, me: Member, id: string): Promise<string> {
  const { board, worktrees, session } = team;
  requireMayWork(team, me);
  let task = board.requireFinishable(id, me);
  if (task.branch) {
    if (isReadOnly(session.policy))
      throw new ToolFailure('Nothing can be merged while the session is read-only.');
    // Nobody else may take it during the merge.
    task = team.claim(id, me);
    const conflicts = await worktrees.merge(task);
    if (session.closed) throw new ToolFailure('The session was closed during the merge.');
    if (conflicts.length > 0) {
      board.noteConflicts(id, conflicts, me);
      throw new ToolFailure(
        prompt('team/conflict', { id, files: conflicts.join('\n'), worktree: worktreeOf(id) }),
      );
    }
  }
  board.complete(id, me);
  const freed = board.all().filter((each) => task.blocks.includes(each.id) && each.blockedBy.length === 0);
  const gone = task.branch && (await worktrees.close(task));
  return [
    `Task #${id} is completed${task.branch ? ` and merged into ${session.row.branch}` : ''}.`,
    task.branch && `Its worktree ${gone ? 'is removed' : 'stays'}, and you are back in the workspace.`,
    freed.length > 0 && `That unblocks ${numbers(freed.map((each) => each.id))}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Only its holder gives a task up, or the lead while the holder is idle. Only the lead cancels one. */
function setBack(team: Team, me: Member, task: Task, status: 'pending' | 'cancelled'): void {
  const isLead = me.id === THE_LEAD.id;
  if (status === 'cancelled' && !isLead) throw new ToolFailure('Only the lead can cancel a task.');
  const holder =
    task.status === 'in_progress' && task.owner ? team.roster.requireMember(task.owner) : undefined;
  if (holder && holder.id !== me.id && (!isLead || team.session.agents.hasWork(holder.id)))
    throw new ToolFailure(
      `${holder.name} is at work on task #${task.id}. Ask them to set it back to pending.`,
    );
  team.board.setBack(task.id, status, holder, me);
}
