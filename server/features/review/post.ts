import { MAIN_AGENT } from '@/lib/protocol/events';
import { type Finding, placeOf, type ReviewDetails } from '@/lib/protocol/review';
import { eventsOfTypes } from '@/server/db/events';
import { asCode, inertMarkdown } from '@/server/platform/inert-markdown';
import { redactorFor } from '@/server/secrets/scanner';
import type { SecretStores } from '@/server/secrets/stored-secrets';
import { type Changes, hunksIn, isCommentable } from './changes';
import { type NewReview, type PullClient, TemporaryFailure, Unprocessable } from './github';
import { submittedIn } from './submit-review';

/** GitHub can give up on the answer to a large review, and go on to store it. */
const SETTLE_MS = 30_000;

export async function findPosted(github: PullClient, sessionId: string): Promise<string | undefined> {
  for await (const { body, html_url } of github.reviews())
    if (body?.includes(markOf(sessionId))) return html_url;
  return undefined;
}

/** Gives the review's address. One comment that GitHub cannot place would cost the whole review. */
export async function postReview(
  github: PullClient,
  commit: string,
  draft: Draft,
  signal: AbortSignal,
): Promise<string> {
  const inline = await shownByGithub(github, draft.review.findings);
  signal.throwIfAborted();
  const post = (comments: Finding[]): Promise<string> =>
    github.post(commit, compose(draft, comments)).catch((error: unknown) => {
      throw error instanceof TemporaryFailure
        ? new TemporaryFailure(error.message, error.waitMs ?? SETTLE_MS)
        : error;
    });
  try {
    return await post(inline);
  } catch (error) {
    if (!(error instanceof Unprocessable) || inline.length === 0) throw error;
    return post([]);
  }
}

/** GitHub's diff leaves out large files, and may cut its hunks elsewhere than git does here. */
async function shownByGithub(github: PullClient, findings: Finding[]): Promise<Finding[]> {
  const unseen = new Set(findings.map(({ path }) => path));
  const shown: Finding[] = [];
  if (unseen.size === 0) return shown;
  for await (const { filename, patch = '' } of github.files()) {
    if (!unseen.delete(filename)) continue;
    const hunks = hunksIn(patch);
    shown.push(...findings.filter((one) => one.path === filename && isCommentable(hunks, one)));
    if (unseen.size === 0) break;
  }
  return shown;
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

// The review as GitHub gets it.

/** GitHub's limit is 65,536. */
const MAX_BODY_CHARS = 60_000;
const SEVERITIES = { high: 'High', medium: 'Medium', low: 'Low' };

interface Draft {
  review: ReviewDetails;
  sessionId: string;
  link: string;
  coverage: { read: number; total: number };
}

/** Tells, after a lost answer or a restart, that the review is there. Nobody outside knows the id before. */
const markOf = (sessionId: string): string => `<!-- berth-review ${sessionId} -->`;

/** Findings that are not `inline` go in the body. */
function compose({ review, sessionId, link, coverage }: Draft, inline: Finding[]): NewReview {
  const others = review.findings.filter((one) => !inline.includes(one));
  const parts = [markOf(sessionId), inertMarkdown(review.summary)];
  let room = MAX_BODY_CHARS - parts.join().length;
  const listed = others
    .map((one) => `${asCode(placeOf(one))}${one.side === 'old' ? ' (removed)' : ''} ${commentOf(one)}`)
    .filter((text) => (room -= text.length) > 0);
  const notes = [
    `Reviewed by Berth's agent. [Read the transcript](${link}).`,
    coverage.read < coverage.total && `It read the diff of ${coverage.read} of ${coverage.total} files.`,
    listed.length < others.length && 'The transcript has more findings than fit here.',
  ];
  return {
    body: [...parts, ...listed, '---', notes.filter(Boolean).join(' ')].join('\n\n'),
    comments: inline.map((one) => {
      const side = one.side === 'new' ? 'RIGHT' : 'LEFT';
      const start = one.startLine !== undefined && { start_line: one.startLine, start_side: side };
      return { path: one.path, line: one.line, side, ...start, body: commentOf(one) };
    }),
  };
}

function commentOf({ severity, comment }: Finding): string {
  return `**${SEVERITIES[severity]} severity**\n\n${inertMarkdown(comment)}`;
}
