// The reviewer is the main agent of a pull request's session, or the subagent that /review asks for.
import type { AgentProfile } from '@/lib/protocol/agents';
import { placeOf, type ReviewDetails } from '@/lib/protocol/review';
import { cutMiddle } from '@/lib/text/cut';
import type { Reminder } from '@/server/agent/agent';
import type { SessionRow } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import type { SubagentType } from '@/server/features/subagents';
import { warnOnce } from '@/server/log/warn-once';
import { newId } from '@/server/platform/ids';
import { prompt } from '@/server/platform/prompts';
import { type AgentFiles, perCommit } from '@/server/session/agent-files/agent-files';
import { Frontmatter } from '@/server/session/agent-files/frontmatter';
import type { Contribution } from '@/server/session/contribution';
import type { AgentPlace, Extension } from '@/server/session/extension';
import type { Changes } from './changes';
import { commitChanges } from './commit-changes';
import { readDiff } from './read-diff';
import { submitReview, submittedIn } from './submit-review';
import { workspaceChanges } from './workspace-changes';

export const REVIEW_SOURCE = 'review';
export const MAX_STEPS = 100;
const STEPS_TO_SUBMIT = 5;
/** Starts the id of the message that asks for the review, so that a turn's own list of messages shows it. */
const NUDGE = 'submit:';

const limits = {
  work: 'review',
  deny: [],
  readOnly: true,
  maxSteps: MAX_STEPS,
  instructions: prompt('review/role'),
} satisfies Partial<AgentProfile>;

/** Only /review names it, so other requests do not pay for its tools or its description. */
export const REVIEW_TYPE: SubagentType = { ...limits, name: 'Berth-review', purpose: '' };

const OF_PULL_REQUEST: AgentProfile = {
  ...limits,
  role: 'reviewer',
  type: REVIEW_TYPE.name,
  description: 'Review a pull request',
};

export const reviewsPull = ({ origin }: SessionRow): boolean => origin?.kind === 'pull-request';

type Dependencies = Pick<Core, 'database' | 'projects'>;

export function reviewer({ database, projects }: Dependencies, files: AgentFiles): Extension {
  function changesOf({ session: { row }, sandbox }: AgentPlace): Changes {
    if (row.origin?.kind !== 'pull-request' || !row.baseCommit)
      return workspaceChanges(sandbox, row.baseCommit);
    return commitChanges(projects.mirrorOf(row.projectId).folder, row.baseCommit, row.origin.headCommit);
  }

  function reviewing(place: AgentPlace): Contribution {
    const { session, agentId } = place;
    const changes = changesOf(place);
    const rules = (): Promise<ReviewRules> => reviewRulesIn(files.ofSession(session.row));
    return {
      tools: async () => [readDiff(changes), submitReview(changes, (await rules()).labels)],
      essential: () => true,
      async prompt() {
        const { text, warnings } = await rules();
        warnOnce(database, session.log, warnings);
        return (
          text &&
          `# The repository's review rules\n\nIts maintainers wrote these in REVIEW.md. They take precedence over the general advice on reviewing.\n\n${text}`
        );
      },
      reminders: [lastSteps],
      async beforeEnd({ state }) {
        const nudged = state.turn?.messageIds.some((id) => id.startsWith(NUDGE));
        if (nudged || state.steps >= MAX_STEPS || submittedIn(session.log.eventsOf(agentId))) return;
        const message = {
          messageId: NUDGE + newId(),
          text: 'You have not submitted a review, and what you wrote in replies reaches nobody. Call SubmitReview now, also if you found nothing.',
        };
        session.log.append(agentId, [{ type: 'message.queued', ...message, source: REVIEW_SOURCE }]);
      },
    };
  }

  return {
    name: 'review',
    stage: 'project',
    tools: ['ReadDiff', 'SubmitReview'],
    profileOfMain: ({ row }) => (reviewsPull(row) ? OF_PULL_REQUEST : undefined),
    contribute(place) {
      if (place.profile?.type === REVIEW_TYPE.name) return reviewing(place);
      if (!reviewsPull(place.session.row)) return receiving(place);
      const tools = [readDiff(changesOf(place))];
      return { tools: () => tools, essential: () => true };
    },
  };
}

/** The reply after the last step can make no call, so the warning comes before it. */
const lastSteps: Reminder = ({ steps }) =>
  steps === MAX_STEPS - STEPS_TO_SUBMIT
    ? {
        kind: 'review-steps',
        text: 'You have only a few steps left. Call SubmitReview now with what you have, and say in the summary what you did not get to.',
      }
    : undefined;

/** A reviewer's findings take the place of its closing words, for its starter and for the chat. */
function receiving({ session }: AgentPlace): Contribution {
  return {
    afterCall({ callId }, result, { state }) {
      const delegate = state.openCalls.get(callId)?.delegate;
      const review = delegate && submittedIn(session.log.eventsOf(delegate));
      return review ? { content: reportOf(review), details: review } : result;
    },
  };
}

function reportOf({ summary, findings }: ReviewDetails): string {
  const listed = findings.map(
    (one) => `${placeOf(one)} (${one.severity}${one.side === 'old' ? ', removed' : ''}): ${one.comment}`,
  );
  return [summary, ...listed].join('\n\n');
}

const RULES_FILE = 'REVIEW.md';
const MAX_RULES_CHARS = 40_000;
const USUAL_LABELS = ['high-risk', 'needs-refactor', 'needs-tests'];

interface ReviewRules {
  text: string;
  labels: string[];
  warnings: string[];
}

const reviewRulesIn = perCommit(async (repository): Promise<ReviewRules> => {
  const { files, warnings } = await repository.read([RULES_FILE]);
  const fields = new Frontmatter(files[0]?.text ?? '');
  return {
    text: cutMiddle(fields.body, MAX_RULES_CHARS),
    labels: fields.list('labels') ?? USUAL_LABELS,
    warnings: [...warnings, ...fields.problems.map((problem) => `${RULES_FILE}: ${problem}.`)],
  };
});
