// What the agent is told of a label or a mention.
import type { Author } from '@/lib/protocol/accounts';
import { cutMiddle } from '@/lib/text/cut';
import { asMaterial } from '@/lib/text/material';
import type { Comment, Issue } from '@/server/features/forge';
import { prompt } from '@/server/platform/prompts';
import type { Delivery } from './queries';
import { TEXT_CHARS } from './reading';

const COMMENT_CHARS = 2000;
const COMMENTS = 10;

export const nameOf = ({ kind, number }: Pick<Issue, 'kind' | 'number'>): string =>
  `${kind === 'issue' ? 'issue' : 'pull request'} #${number}`;

/** Its first line is what the chat shows. */
function requestOf(delivery: Delivery, person: Author): string {
  const { cause, text, threadId, key } = delivery;
  if (cause === 'label') return `${person.name} labelled ${nameOf(delivery)} for you.`;
  const place = key.endsWith('/description')
    ? 'the description of '
    : threadId
      ? `thread ${threadId} of `
      : '';
  return (
    `${person.name} mentioned you in ${place}${nameOf(delivery)}. They may direct this session, and this is what they ask:\n` +
    asMaterial(text ?? '')
  );
}

export function taskOf(delivery: Delivery, person: Author, issue: Issue, comments: Comment[]): string {
  const others = comments.filter(({ own, body }) => !own && body !== delivery.text);
  const shown = others.slice(-COMMENTS);
  const body = issue.body === delivery.text ? '' : cutMiddle(issue.body, TEXT_CHARS);
  const subject = [
    `Its title and description, by ${issue.author.login}:\n${asMaterial(`${issue.title}\n\n${body}`.trim())}`,
    ...(others.length > shown.length ? ['ReadForge has its earlier comments.'] : []),
    ...shown.map(
      (one) => `A comment by ${one.author.login}:\n${asMaterial(cutMiddle(one.body, COMMENT_CHARS))}`,
    ),
  ];
  return prompt(issue.kind === 'issue' ? 'triggers/issue' : 'triggers/pull-request', {
    request: requestOf(delivery, person),
    number: issue.number,
    subject: subject.join('\n\n'),
  });
}

export function steeringOf(delivery: Delivery, person: Author): string {
  return prompt('triggers/steer', { request: requestOf(delivery, person) });
}
