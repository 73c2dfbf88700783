import { MAIN_AGENT } from '@/lib/protocol/events';
import type { ReviewDetails } from '@/lib/protocol/review';
import { eventsOfTypes } from '@/server/db/events';
import { type ForgeClient, ForgeError, hasFault, type NewReview } from '@/server/features/forge';
import { inertMarkdown } from '@/server/platform/inert-markdown';
import { redactorFor } from '@/server/secrets/scanner';
import type { SecretStores } from '@/server/secrets/stored-secrets';
import type { Changes } from './changes';
import { submittedIn } from './submit-review';

/** A forge can give up on the answer to a large review, and go on to store it. */
const SETTLE_MS = 30_000;

/** Tells, after a lost answer or a restart, that the review is there. */
export const keyOf = (sessionId: string): string => `review-${sessionId}`;

/** Gives the review's address. */
export async function postReview(
  client: ForgeClient,
  number: number,
  commit: string,
  draft: Draft,
): Promise<string> {
  try {
    return await client.postReview(number, { commit, key: keyOf(draft.sessionId), ...compose(draft) });
  } catch (error) {
    if (!hasFault(error, 'unavailable')) throw error;
    throw new ForgeError(error.fault, error.message, error.waitMs ?? SETTLE_MS);
  }
}

interface Source {
  sessionId: string;
  projectId: string;
  changes: Changes;
}

/** What the session's reviewer submitted, with secrets taken out as they are for a shared transcript. */
export async function draftOf(
  stores: SecretStores,
  { sessionId, projectId, changes }: Source,
): Promise<Draft> {
  const events = eventsOfTypes(stores.database, sessionId, ['tool.finished']);
  const review = submittedIn(events.filter(({ agentId }) => agentId === MAIN_AGENT));
  if (!review) throw new Error('The session no longer holds a review.');
  const read = events.flatMap((event) => (event.details?.kind === 'diff-page' ? event.details.finished : []));

  const redactor = redactorFor(stores, projectId);
  await redactor.learn([review.summary, ...review.findings.map(({ comment }) => comment)].join('\n'));
  return {
    review: {
      ...review,
      summary: redactor.redact(review.summary),
      findings: review.findings.map((one) => ({ ...one, comment: redactor.redact(one.comment) })),
    },
    sessionId,
    link: `${stores.settings.publicUrl}/sessions/${sessionId}`,
    coverage: { read: new Set(read).size, total: (await changes.list()).total },
  };
}

// The review as the forge gets it.

const SEVERITIES = { high: 'High', medium: 'Medium', low: 'Low' };

interface Draft {
  review: ReviewDetails;
  sessionId: string;
  link: string;
  coverage: { read: number; total: number };
}

function compose({ review, link, coverage }: Draft): Pick<NewReview, 'body' | 'comments'> {
  const notes = [
    `Reviewed by Berth's agent. [Read the transcript](${link}).`,
    coverage.read < coverage.total && `It read the diff of ${coverage.read} of ${coverage.total} files.`,
  ];
  return {
    body: `${inertMarkdown(review.summary)}\n\n${notes.filter(Boolean).join(' ')}`,
    comments: review.findings.map(({ severity, comment, ...place }) => ({
      ...place,
      body: `**${SEVERITIES[severity]} severity**\n\n${inertMarkdown(comment)}`,
    })),
  };
}
