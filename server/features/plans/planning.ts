import { MAIN_AGENT } from '@/lib/protocol/events';
import { MAX_PLAN_PATHS, planPaths } from '@/lib/protocol/plan-paths';
import { type LineRange, planText } from '@/lib/protocol/plans';
import { cutMiddle } from '@/lib/text/cut';
import type { Reminder } from '@/server/agent/agent';
import { stillTold } from '@/server/agent/reminders';
import { findApprovalOfCall } from '@/server/db/approvals';
import type { Database } from '@/server/db/database';
import { findSession } from '@/server/db/sessions';
import { prompt } from '@/server/platform/prompts';
import type { Extension } from '@/server/session/extension';
import { lenientObject } from '@/server/tools/lenient';
import { type Tool, ToolFailure } from '@/server/tools/tool';
import { nearestAllowed } from './allowed-modes';
import { listed } from './contract';
import {
  approvedPaths,
  approvedPlanText,
  type Plan,
  planReminder,
  readPlan,
  type Remark,
  type Round,
  textOf,
} from './plan';
import type { BoundsOf } from './straying';

const APPROVED = 'approved-plan';

/** The main agent's part in plan review. */
export function planning(database: Database, boundsOf: BoundsOf): Extension {
  const tools = [exitPlanMode(database)];
  return {
    name: 'plans',
    stage: 'brief',
    tools,
    contribute: ({ session, profile }) =>
      profile
        ? {}
        : {
            tools: () => tools,
            essential: () => session.policy.mode === 'plan' || boundsOf(session) !== undefined,
            reminders: [feedbackReminder(database, session.id), approvedPlanReminder(database, session.id)],
          },
  };
}

/** Brings the plan back after a summary. */
function approvedPlanReminder(database: Database, sessionId: string): Reminder {
  return (state) => {
    const { replaced, replies } = state.compaction;
    if (replaced?.reason !== 'summarised' || replies > 0 || stillTold(state, APPROVED)) return undefined;
    const text = approvedPlanText(database, sessionId);
    return text === undefined ? undefined : { kind: APPROVED, text: planReminder(text) };
  };
}

function exitPlanMode(database: Database): Tool<{ plan: string; paths?: string[] }> {
  return {
    name: 'ExitPlanMode',
    description: prompt('plans/exit-plan-mode-tool'),
    input: lenientObject({
      plan: planText.describe('The whole plan, in Markdown'),
      paths: planPaths.optional().describe("Globs from the repository's root, like src/cart/** or README.md"),
    }),
    readOnly: false,
    lasting: true,
    touches: () => ({ reaches: 'session' }),
    // The result can hold a whole edited plan beside the comments.
    maxChars: 200_000,
    ask: ({ plan: text, paths: given }, { sessionId, callId }) => ({
      request: { kind: 'plan', callId },
      // Checked here, once: a call that is resumed after its approval finds another mode.
      events() {
        const plan = readPlan(database, sessionId);
        const approved = approvedPaths(plan);
        const widens = findSession(database, sessionId)?.mode !== 'plan' || undefined;
        if (widens && !approved)
          throw new ToolFailure(
            'This session is not in plan mode, so there is no review to ask for. Go on with the task.',
          );
        if (waitsForReview(database, sessionId, plan))
          throw new ToolFailure(
            'A person has asked for wider paths, and that review is still open. You will be told if the paths change.',
          );
        const planVersion = plan.versions.length + 1;
        const nextMode = nearestAllowed(database, plan.nextMode);
        const paths = given && withEarlier(given, approved);
        return [{ type: 'plan.proposed', planVersion, text, paths, nextMode, callId, widens }];
      },
    }),
    async run(_input, { sessionId, callId }) {
      const plan = readPlan(database, sessionId);
      const round = plan.rounds.findLast(({ proposal }) => proposal.callId === callId);
      return { content: outcomeText(plan, round) };
    },
  };
}

function waitsForReview(database: Database, sessionId: string, { rounds }: Plan): boolean {
  const callId = rounds.at(-1)?.proposal.callId ?? '';
  const approval = findApprovalOfCall(database, { sessionId, agentId: MAIN_AGENT, callId, kind: 'plan' });
  return approval?.status === 'pending';
}

/** The work of an earlier plan may still wait for its push. Reviewers see its paths again, and can take them out. */
function withEarlier(paths: string[], approved: string[] = []): string[] {
  const all = [...new Set([...approved, ...paths])];
  return all.length <= MAX_PLAN_PATHS ? all : paths;
}

// Tells the agent what people said. What was said during a review that came to a decision is in the result of its
// call; the rest, such as comments from before a Stop, arrives as a reminder.

const REMINDER = 'plan-feedback';
const MAX_QUOTED_CHARS = 1000;

function isDecidedIn({ proposal, decision }: Round, { seq }: Remark): boolean {
  return decision !== undefined && proposal.seq < seq && seq < decision.seq;
}

/** A review that a person began goes on while the agent works, and its reviewers have no say over that. */
function isAmongPeople({ rounds }: Plan, { planVersion }: Remark): boolean {
  return (
    rounds.findLast(({ proposal }) => proposal.planVersion <= planVersion)?.proposal.person !== undefined
  );
}

/** The result of the call that began this round. */
function outcomeText(plan: Plan, round: Round | undefined): string {
  if (!round?.decision && round?.proposal.widens)
    return 'The review ended without a decision, because the session went to plan mode. The paths are as before.';
  if (!round?.decision)
    return (
      'The review ended without a decision, because a person took the session out of plan mode. ' +
      'The plan was not approved, so check that the user wants it before you act on it.'
    );
  const { outcome, planVersion: version, person } = round.decision;
  const remarks = plan.remarks.filter((remark) => isDecidedIn(round, remark));
  const decided = {
    approved:
      `Version ${version} of the plan is approved, and plan mode has ended. Carry the plan out. ` +
      'If you find that you must depart from it, say so in your reply.',
    changes_requested:
      `${person.name} asked for changes to version ${version} of the plan. You are still in plan mode. ` +
      'Take up each comment, and send the whole revised plan with ExitPlanMode. ' +
      'If nobody said what to change, ask.',
    rejected:
      `${person.name} rejected version ${version} of the plan. You are still in plan mode. ` +
      'Do not send it again: end your turn with a short reply, and wait for the user to say how to go on.',
  };
  const widened = {
    approved: `Version ${version} of the plan is approved. Go on with the work, within its paths.`,
    changes_requested:
      `${person.name} asked for changes to version ${version} of the plan, so the paths are as before. ` +
      'Take up each comment. Then keep to those paths, or ask again with ExitPlanMode.',
    rejected:
      `${person.name} rejected version ${version} of the plan, so the paths are as before. Do not ask again: ` +
      'revert your changes outside them, and say in your reply what you cannot do without.',
  };
  return [(round.proposal.widens ? widened : decided)[outcome], ...describe(plan, remarks)].join('\n\n');
}

function feedbackReminder(database: Database, sessionId: string): Reminder {
  return ({ reminders }) => {
    const plan = readPlan(database, sessionId);
    const told = reminders.get(REMINDER)?.seq ?? 0;
    const untold = plan.remarks.filter(
      (remark) =>
        remark.seq > told &&
        !plan.rounds.some((round) => isDecidedIn(round, remark)) &&
        !isAmongPeople(plan, remark),
    );
    const parts = describe(plan, untold);
    if (parts.length === 0) return undefined;
    return {
      kind: REMINDER,
      text: [
        'Reviewers left this on your plan, and you have not seen it yet. Take it into account.',
        ...parts,
      ].join('\n\n'),
    };
  };
}

function describe(plan: Plan, remarks: Remark[]): string[] {
  const edits = remarks.filter((remark) => remark.type === 'plan.edited');
  const comments = remarks.flatMap((remark) => describeComment(plan, remark) ?? []);
  const newest = edits.at(-1);
  if (!newest) return comments;
  const names = [...new Set(edits.map(({ person }) => person.name))].join(', ');
  const paths = newest.paths ? `\nIts paths:\n${listed(newest.paths, MAX_PLAN_PATHS)}` : '';
  return [
    ...comments,
    `The plan was edited by ${names}. This is version ${newest.planVersion}, which takes the place of yours:\n<plan>\n${newest.text}\n</plan>${paths}`,
  ];
}

function describeComment(plan: Plan, remark: Remark): string | undefined {
  if (remark.type === 'plan.edited') return undefined;
  const { planVersion: version, person } = remark;
  const text = remark.type === 'plan.reviewed' ? remark.comment : remark.text;
  if (text === undefined) return undefined;
  if (remark.type === 'plan.reviewed' || !remark.lines)
    return `${person.name} wrote about version ${version}:\n${text}`;
  return `${person.name} wrote about this part of version ${version}:\n${quote(textOf(plan, version) ?? '', remark.lines)}\n\n${text}`;
}

function quote(text: string, { first, last }: LineRange): string {
  const passage = text
    .split('\n')
    .slice(first - 1, last)
    .join('\n');
  return `> ${cutMiddle(passage, MAX_QUOTED_CHARS).replaceAll('\n', '\n> ')}`;
}
