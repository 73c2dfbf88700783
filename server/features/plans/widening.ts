// A person asks for wider paths. It is a review like any other, except that no call of the agent waits for it.
import type { Author } from '@/lib/protocol/accounts';
import { MAIN_AGENT } from '@/lib/protocol/events';
import { MAX_PLAN_PATHS } from '@/lib/protocol/plan-paths';
import type { NewWidening } from '@/lib/protocol/plans';
import type { Database } from '@/server/db/database';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import { archived } from '@/server/session/archived-workspace';
import type { Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import { approvedPaths, approvedTexts, readPlan } from './plan';

const FORKED = 'This session is a fork, and keeps to the paths of the plan that was approved before it.';

export function askForWiderPaths(
  database: Database,
  session: Session,
  { paths: more, reason }: NewWidening,
  person: Author,
): void {
  if (session.row.archivedAt) throw archived();
  const plan = readPlan(database, session.id);
  const approved = approvedPaths(plan);
  if (!approved) throw new Refusal(409, 'not_bounded', 'No approved plan limits the paths of this session.');
  if (session.log.activity.pending.some(({ request }) => request.kind === 'plan'))
    throw new Refusal(409, 'under_review', 'A version of the plan is under review. Edit its paths instead.');
  if (session.policy.mode === 'plan')
    throw new Refusal(
      409,
      'planning',
      "The session is in plan mode, so the agent's next plan names the paths.",
    );
  const paths = [...new Set([...approved, ...more])];
  if (paths.length === approved.length)
    throw new Refusal(409, 'already_covered', 'The approved plan has these paths already.');
  if (paths.length > MAX_PLAN_PATHS) {
    const message = `A plan can have at most ${MAX_PLAN_PATHS} paths, and this one has ${approved.length}. Name folders in place of their files.`;
    throw new Refusal(400, 'invalid_request', message);
  }
  const callId = newId();
  session.waits.request(MAIN_AGENT, { kind: 'plan', callId }, [
    {
      type: 'plan.proposed',
      planVersion: plan.versions.length + 1,
      text: approvedTexts(plan).at(-1) ?? FORKED,
      paths,
      callId,
      widens: true,
      person,
      reason: reason || undefined,
    },
  ]);
}

/** The end of a turn withdraws only what its calls asked, and a stopped or archived session must wait for nothing. */
export function stoppingWidenings(database: Database): Extension {
  return {
    name: 'widenings',
    stage: 'brief',
    attach(session) {
      session.onStop(() => {
        if (readPlan(database, session.id).rounds.at(-1)?.proposal.person) session.waits.withdrawAll('plan');
      });
      return undefined;
    },
  };
}
