// Finds a session's pull request on the forge, and reads all that Berth keeps of it.
import { type SessionPullRequest, sessionPullRequest } from '@/lib/protocol/pull-requests';
import { cutLine } from '@/lib/text/cut';
import type { SessionRow } from '@/server/db/sessions';
import { type Comment, type ForgeClient, type Pull, unlessMissing } from '@/server/features/forge';

const MAX_BODY_CHARS = 4000;

/** `linked` is the number that the session has had so far. An open pull request from its branch replaces one that is not. */
export async function findPull(
  client: ForgeClient,
  { branch, createdAt }: SessionRow,
  linked: { number: number; checked: boolean } | undefined,
): Promise<Pull | undefined> {
  // Only a repository that answers can tell that a pull request is gone, so the list below has the last word.
  const stored = linked && (await client.pull(linked.number).catch(unlessMissing));
  // On Gitea, 0.1.0 could link somebody else's.
  const own = linked?.checked || stored?.head.branch === branch ? stored : undefined;
  if (own?.state === 'open') return own;

  const all = await client.pullsFrom(branch);
  // A branch's name can be used again, and what was merged under it before is not this session's work.
  const since = Date.parse(own?.createdAt ?? createdAt) - (own ? 0 : 1000);
  const found =
    all.find(({ state }) => state === 'open') ??
    all.find((pull) => pull.number > (own?.number ?? 0) && Date.parse(pull.createdAt) >= since);
  return found ? client.pull(found.number) : own;
}

export type Talk = Pick<SessionPullRequest, 'reviews' | 'threads' | 'comments'>;

export async function readTalk(client: ForgeClient, number: number): Promise<Talk> {
  const [reviews, threads, comments] = await Promise.all([
    client.reviews(number),
    client.threads(number),
    client.comments({ kind: 'pull', number }),
  ]);
  return { reviews, threads, comments };
}

export async function readState(
  client: ForgeClient,
  pull: Pull,
  { reviews, threads, comments }: Talk,
): Promise<SessionPullRequest> {
  const tip = await client.branchTip(pull.head.branch);
  const open = pull.state === 'open';
  // A forge moves a pull request's head some time after the push.
  const headCommit = (open && tip) || pull.head.commit;
  return {
    ...pull,
    forge: client.forge.kind,
    state: open && pull.draft ? 'draft' : pull.state,
    branch: pull.head.branch,
    base: pull.base.branch,
    branchDeleted: tip === undefined,
    headCommit,
    conflicts: open && headCommit === pull.head.commit ? pull.conflicts : undefined,
    checks: await client.checks(headCommit),
    reviews,
    threads,
    comments,
  };
}

/** Without the forge's other fields, and with long texts cut. */
export function asStored(state: SessionPullRequest): SessionPullRequest {
  const cut = <Each extends Pick<Comment, 'body'>>(each: Each): Each => ({
    ...each,
    body: each.body.length > MAX_BODY_CHARS ? cutLine(each.body, MAX_BODY_CHARS - 40) : each.body,
  });
  return sessionPullRequest.parse({
    ...state,
    reviews: state.reviews.map(cut),
    threads: state.threads.map((thread) => ({ ...thread, comments: thread.comments.map(cut) })),
    comments: state.comments.map(cut),
  });
}
