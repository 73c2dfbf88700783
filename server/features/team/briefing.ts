import { messageOf } from '@/lib/protocol/errors';
import type { Task } from '@/lib/protocol/team';
import { worktreeOf } from '@/lib/text/worktrees';
import { type Due, type Reminder, TurnFailure } from '@/server/agent/agent';
import { stillTold, systemReminder } from '@/server/agent/reminders';
import type { Member } from './board';
import type { Team } from './team';
import { boardSummary, taskInFull } from './wording';

const NO_TASK = 'You hold no task, and your working directory is the workspace.';
export const NEEDS_PLAN =
  'You are read-only, and can take no task, until the lead approves a plan. Look into the work, then send one with SubmitPlan.';
const PLACE = 'team-place';
const RECALL = 'team-recall';

/** Before each step: makes sure of the agent's worktree, and says where it stands if that is news to it. */
export function briefing(team: Team, me: Member): Reminder {
  return async (state) => {
    await team.finished(me);
    const task = team.board.heldBy(me.name);
    if (task) {
      await team.enter(task, me).catch((error: unknown) => {
        throw new TurnFailure('worktree', messageOf(error));
      });
    }

    const due: Due[] = [];
    if (state.compaction.replaced && !stillTold(state, RECALL))
      due.push({ kind: RECALL, text: recall(team, me, task) });
    const text = placeOf(team, me, task);
    const told = stillTold(state, PLACE) ?? systemReminder(PLACE, NO_TASK);
    if (systemReminder(PLACE, text).text !== told.text) due.push({ kind: PLACE, text });
    return due;
  };
}

function placeOf(team: Team, me: Member, task: Task | undefined): string {
  if (team.roster.byId(me.id)?.needsPlan) return NEEDS_PLAN;
  if (!task) return NO_TASK;
  const { id, branch } = task;
  return branch
    ? `You hold task #${id}. ` +
        `Your working directory is its worktree, ${worktreeOf(id)}, on the branch \`${branch}\`. ` +
        `If someone held it before you, \`git status\` and \`git log\` there show how far they got.`
    : `You hold task #${id}.`;
}

/** What a summary may have left out. */
function recall(team: Team, me: Member, task: Task | undefined): string {
  const teammates = team.roster.active();
  const own = teammates.find(({ id }) => id === me.id);
  const requests = own ? [own.shutdownRequestId] : teammates.map(({ planRequestId }) => planRequestId);
  return `You are ${me.name} (${own?.role ?? 'you lead the team'}). Teammates: ${teammates.map(({ name, role }) => `${name} (${role})`).join('; ') || 'none'}. Requests that wait for your answer: ${requests.filter(Boolean).join(', ') || 'none'}.\n\n${[
    task && `You hold this one. ${taskInFull(task)}`,
    !own && boardSummary(team.board.all()),
  ]
    .filter(Boolean)
    .join('\n')}`.trimEnd();
}
