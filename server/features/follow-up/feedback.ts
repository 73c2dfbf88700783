// What on a pull request is for its agent, and how the agent is told.
import { MAX_ROUNDS } from '@/lib/protocol/follow-up';
import { PROOF_STATUS } from '@/lib/protocol/proofs';
import {
  placeOf,
  type PullCheck,
  type PullThread,
  type SessionPullRequest,
} from '@/lib/protocol/pull-requests';
import { cutMiddle } from '@/lib/text/cut';
import { asMaterial } from '@/lib/text/material';
import { prompt } from '@/server/platform/prompts';

/** More wait for the next round. */
const MAX_CHECKS = 10;
const MAX_COMMENTS = 50;
/** For the logs together, and again for the comments. */
const ROOM_CHARS = 20_000;

type Comment = PullThread['comments'][number];

export interface Feedback {
  failures: { key: string; check: PullCheck }[];
  comments: { key: string; comment: Comment; thread?: PullThread }[];
}

export const keysOf = ({ failures, comments }: Feedback): string[] =>
  [...failures, ...comments].map(({ key }) => key);

/** What is not among `done`. A job that fails again on the same commit is nothing new, and a proof tells the agent itself. */
export function feedbackOn(
  pull: SessionPullRequest,
  done: Set<string>,
  counts: (comment: Comment) => boolean,
): Feedback {
  const isNew = ({ key }: { key: string }): boolean => !done.has(key);
  const keyed = (place: string, comment: Comment) => ({
    key: `${pull.number}/${place}/${comment.id}`,
    comment,
  });
  const failures = pull.checks
    .filter(({ status, name }) => status === 'failed' && name !== PROOF_STATUS)
    .map((check) => ({ key: `check/${pull.headCommit}/${check.name}`, check }));
  const comments = [
    ...pull.reviews
      .filter(({ verdict }) => verdict === 'changes_requested' || verdict === 'commented')
      .map((review) => keyed('review', review)),
    ...pull.threads
      .filter(({ resolved }) => !resolved)
      .flatMap((thread) => thread.comments.map((comment) => ({ ...keyed('thread', comment), thread }))),
    ...pull.comments.map((comment) => keyed('comment', comment)),
  ];
  return {
    failures: failures.filter(isNew).slice(0, MAX_CHECKS),
    comments: comments
      .filter(isNew)
      .filter(({ comment }) => !comment.own && comment.body.trim() !== '' && counts(comment))
      .slice(0, MAX_COMMENTS),
  };
}

export function summaryOf({ failures, comments }: Feedback): string {
  const some = ({ length }: unknown[], what: string): string[] =>
    length ? [`${length} ${what}${length > 1 ? 's' : ''}`] : [];
  return [...some(failures, 'failed check'), ...some(comments, 'new comment')].join(' and ');
}

/** `logs` has one for each failure. */
export function roundOf(pull: SessionPullRequest, feedback: Feedback, logs: string[], round: number): string {
  const { failures, comments } = feedback;
  const framed = (parts: (string | undefined)[], among: number): string =>
    asMaterial(
      cutMiddle(parts.filter(Boolean).join('\n'), Math.floor(ROOM_CHARS / among), 'ReadForge has the rest'),
    );
  const items = [
    ...failures.map(
      ({ check: { name, description, url } }, index) =>
        `A check failed on ${pull.headCommit.slice(0, 7)}:\n${framed([name, description, url, logs[index]], failures.length)}`,
    ),
    ...comments.map(
      ({ comment: { author, body }, thread }) =>
        `${author.login} wrote${thread ? ` in thread ${thread.id}` : ''}:\n${framed([thread && placeOf(thread), body], comments.length)}`,
    ),
  ];
  const values = { number: pull.number, summary: summaryOf(feedback), round, rounds: MAX_ROUNDS };
  return prompt('follow-up/round', { ...values, items: items.join('\n\n') });
}
