// The review as GitHub gets it.
import { type Finding, placeOf, type ReviewDetails } from '@/lib/protocol/review';
import type { NewReview } from './github';
import { asCode, inertMarkdown } from './inert-markdown';

/** GitHub's limit is 65,536. */
const MAX_BODY_CHARS = 60_000;
const SEVERITIES = { high: 'High', medium: 'Medium', low: 'Low' };

export interface Draft {
  review: ReviewDetails;
  sessionId: string;
  link: string;
  coverage: { read: number; total: number };
}

/** Tells, after a lost answer or a restart, that the review is there. Nobody outside knows the id before. */
export const markOf = (sessionId: string): string => `<!-- berth-review ${sessionId} -->`;

/** Findings that are not `inline` go in the body. */
export function compose({ review, sessionId, link, coverage }: Draft, inline: Finding[]): NewReview {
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
