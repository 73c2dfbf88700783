import type { Finding } from '@/lib/protocol/review';
import { hunksIn, isCommentable } from './changes';
import { compose, type Draft, markOf } from './compose';
import { type PullClient, Setback, Unprocessable } from './github';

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
      throw error instanceof Setback ? new Setback(error.message, error.waitMs ?? SETTLE_MS) : error;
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
