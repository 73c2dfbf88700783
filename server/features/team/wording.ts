import type { Task } from '@/lib/protocol/team';
import { asMaterial } from '@/lib/text/material';
import { isOpen, numbers } from './board';

const MAX_LISTED = 50;

export function taskLine({ id, subject, status, owner, blockedBy, conflicts }: Task): string {
  const facts = [
    status,
    owner && (status === 'pending' ? `kept for ${owner}` : owner),
    status === 'pending' && blockedBy.length > 0 && `waits for ${numbers(blockedBy)}`,
    conflicts.length > 0 && 'has conflicts',
  ];
  return `#${id} [${facts.filter(Boolean).join(', ')}] ${oneLine(subject)}`;
}

export function taskInFull({ id, subject, description }: Task): string {
  return [`Task #${id}: ${oneLine(subject)}`, description.trim() && asMaterial(description)]
    .filter(Boolean)
    .join('\n');
}

export function boardSummary(tasks: Task[]): string {
  if (tasks.length === 0) return 'The board is empty.';
  const done = tasks.filter(({ status }) => status === 'completed').length;
  const open = tasks.filter(isOpen);
  const more = open.length > MAX_LISTED ? [`(and ${open.length - MAX_LISTED} more)`] : [];
  return [
    `Tasks completed: ${done}. Open: ${open.length}.`,
    ...open.slice(0, MAX_LISTED).map(taskLine),
    ...more,
  ].join('\n');
}

/** A subject stands inside Berth's reminders, and must not pass for a line or a tag of theirs. */
function oneLine(subject: string): string {
  return subject.replaceAll(/\s+/g, ' ').replaceAll(/<(?=\/?system-reminder)/gi, '&lt;');
}
