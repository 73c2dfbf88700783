// A delivery from GitHub: whether it is genuine, and whether it calls for a review.
import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import type { ReviewOptions } from '@/lib/protocol/review';
import { headOf } from '@/lib/text/cut';
import { Refusal } from '@/server/platform/refusal';
import type { NewDelivery } from './queries';
import { isOlder, type Reviews } from './reviews';
import { CLOSED, OVERTAKEN } from './steps';

const ACTIONS = ['opened', 'reopened', 'synchronize', 'ready_for_review', 'closed'];
const INSIDERS = ['OWNER', 'MEMBER', 'COLLABORATOR'];

const pullEvent = z.object({
  action: z.string(),
  repository: z.object({ full_name: z.string(), private: z.boolean() }),
  pull_request: z.object({
    number: z.int().min(1),
    title: z.string(),
    draft: z.boolean().optional(),
    author_association: z.string(),
    head: z.object({ sha: z.string() }),
  }),
});
type PullEvent = z.infer<typeof pullEvent>;

export interface Recipient extends ReviewOptions {
  projectId: string;
  /** Such as `team/app`. */
  repository: string;
}

export function isSigned(secret: string, body: Buffer, headers: Headers): boolean {
  const given = /^sha256=([0-9a-f]{64})$/.exec(headers.get('x-hub-signature-256') ?? '')?.[1];
  const expected = createHmac('sha256', secret).update(body).digest();
  return given !== undefined && timingSafeEqual(Buffer.from(given, 'hex'), expected);
}

/** Stores a signed delivery, and says what becomes of it. The review itself comes later. */
export function receive(reviews: Reviews, recipient: Recipient, body: Buffer, headers: Headers): string {
  const { projectId } = recipient;
  const digest = createHash('sha256').update(body).digest('hex');
  const store = (fields: Omit<NewDelivery, 'projectId' | 'status'>, then?: () => void): string => {
    const status = fields.detail ? 'skipped' : 'received';
    if (!reviews.add({ projectId, digest, status, ...fields })) return 'This delivery has come before.';
    then?.();
    return fields.detail ?? 'The pull request will be reviewed.';
  };

  const name = headOf(headers.get('x-github-event') ?? 'unnamed', 100);
  if (name === 'ping') return store({ event: name, detail: 'The webhook works.' });
  if (name !== 'pull_request')
    return store({ event: name, detail: 'Only pull request events start a review.' });

  const event = pullEventIn(body);
  const { action, repository: origin, pull_request: pull } = event;
  if (!ACTIONS.includes(action)) return 'This action starts no review.';
  if (origin.full_name.toLowerCase() !== recipient.repository.toLowerCase())
    return store({ event: action, detail: `It is from ${origin.full_name}, not ${recipient.repository}.` });

  const { number, title, head } = pull;
  const detail = reasonToSkip(event, recipient);
  return store({ event: action, number, title, detail }, () => {
    if (action === 'closed') reviews.end(projectId, (other) => other.number === number, CLOSED);
    else if (detail && action === 'synchronize')
      reviews.end(projectId, (other) => other.number === number && isOlder(other, head.sha), OVERTAKEN);
  });
}

/** GitHub sends a form unless it is told to send JSON. */
function pullEventIn(body: Buffer): PullEvent {
  const text = body.toString();
  try {
    const json = text.startsWith('payload=') ? new URLSearchParams(text).get('payload') : text;
    return pullEvent.parse(JSON.parse(json ?? ''));
  } catch (error) {
    const fault =
      error instanceof z.ZodError ? `${error.issues[0]?.path.join('.')} does not fit` : 'it is not JSON';
    throw new Refusal(400, 'invalid_request', `The body is not a pull request event: ${fault}.`);
  }
}

function reasonToSkip(
  { action, repository: origin, pull_request: pull }: PullEvent,
  options: ReviewOptions,
): string | undefined {
  if (action === 'closed') return 'The pull request was closed.';
  if (pull.draft && !options.drafts) return 'It is a draft.';
  // Where its branch is says nothing: anybody can open a pull request between two public branches.
  const isInsider = origin.private || INSIDERS.includes(pull.author_association);
  return isInsider || options.outsiders ? undefined : 'Its author is not a collaborator of the repository.';
}
