// What a team's agents hear from each other and from Berth. It all goes through their durable inboxes.
import { MAIN_AGENT } from '@/lib/protocol/events';
import { MAIL_SOURCE, type MailHead, TEAM_SOURCE } from '@/lib/protocol/team';
import { asMaterial } from '@/lib/text/material';
import type { Delivery, Receipt } from '@/server/agent/agent';
import { systemReminder } from '@/server/agent/reminders';
import type { Database } from '@/server/db/database';
import type { Entry, SessionLog } from '@/server/log/session-log';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import type { Member } from './board';
import { lastEventOf, lastProgress, mailEvents } from './queries';

/** Between two agents, while no task is completed and no person writes. */
const MAX_EXCHANGE = 20;
const MAX_COUNTED = 2000;

export function letter(to: Member, mail: MailHead, text: string): Entry {
  return [to.id, { type: 'message.queued', messageId: newId(), text, source: MAIL_SOURCE, mail }];
}

/** From Berth itself. */
export function note(to: Member, text: string, messageId: string = newId()): Entry {
  return [to.id, { type: 'message.queued', messageId, text, source: TEAM_SOURCE }];
}

/** Refuses mail between two agents that have only been talking. People are told of the first refusal. */
export function requireProgress(database: Database, log: SessionLog, from: Member, to: Member[]): void {
  const after = lastProgress(database, log.sessionId);
  const sent = mailEvents(database, log.sessionId, { after }, MAX_COUNTED);
  const between = (a: Member, b: Member): number =>
    sent.filter(({ agentId, mail }) => mail?.from === a.name && agentId === b.id).length;
  const other = to.find((each) => between(from, each) + between(each, from) >= MAX_EXCHANGE);
  if (!other) return;

  const pair = [from.name, other.name].sort().join(' and ');
  const text = `${pair} exchanged ${MAX_EXCHANGE} messages while no task was completed, so their mail is refused until one is, or a person writes.`;
  const told = lastEventOf(database, log.sessionId, MAIN_AGENT, 'notice.posted');
  if (told?.text !== text || told.seq < after) log.notify('warning', text);
  throw new Refusal(
    429,
    'mail_limit',
    `Not sent. You and ${other.name} have exchanged ${MAX_EXCHANGE} messages while no task was completed. ` +
      'Get on with the work or end your turn; ' +
      'mail between you is refused until a task is completed or a person writes.',
  );
}

/** Says who wrote a message, in a frame that its text cannot close. */
export function framed(receipt: Receipt): Receipt {
  const { source, mail, text } = receipt.message;
  const as = (framedText: string): Receipt => ({
    ...receipt,
    message: { ...receipt.message, content: [{ type: 'text', text: framedText }] },
  });
  if (source === TEAM_SOURCE) return as(systemReminder(TEAM_SOURCE, text).text);
  if (!mail) return receipt;
  const head = headingOf(mail);
  return as(text.trim() ? `${head}\n${asMaterial(text)}` : head);
}

function headingOf({ from, to, kind, requestId = '', approved }: NonNullable<Delivery['mail']>): string {
  switch (kind) {
    case 'message':
      return `Mail from ${from} to ${to}:`;
    case 'plan_request':
      return `${from} submits a plan. Answer request ${requestId} with AnswerPlan.`;
    case 'plan_answer':
      return approved
        ? `The lead approved your plan (${requestId}). The session's mode and rules still hold.`
        : `The lead sent your plan back (${requestId}). You stay read-only; submit a better one.`;
    case 'shutdown_request':
      return `The lead asks you to shut down. Answer request ${requestId} with AnswerShutdown.`;
    case 'shutdown_answer':
      return approved
        ? `${from} agreed to request ${requestId} and has shut down.`
        : `${from} declined request ${requestId} and goes on.`;
  }
}
