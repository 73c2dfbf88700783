import type { EventOf, PayloadOf } from '@/lib/protocol/events';
import type { Todo } from '@/lib/protocol/todos';
import { orAbort } from '@/server/platform/abort';
import type { Agent, Reminder } from './agent';
import { repeating } from './repetition';
import type { AgentState } from './state';

const STEPS_WITHOUT_TODOS = 3;

export function systemReminder(kind: string, text: string): PayloadOf<'reminder.added'> {
  return { type: 'reminder.added', kind, text: `<system-reminder>\n${text}\n</system-reminder>` };
}

/** A reminder without its tags. Other text stays as it is. */
export function asPlainNote(text: string): string {
  return text.replace(/^<system-reminder>\n(.*)\n<\/system-reminder>$/s, '(Note from Berth: $1)');
}

/** Appends the reminders that are due. */
export async function remind(agent: Agent, signal: AbortSignal): Promise<void> {
  const asked = agent.reminders.map(async (reminder) => (await reminder(agent.state, signal)) ?? []);
  const all = (await orAbort(Promise.all(asked), signal)).flat();
  agent.record(...all.map(({ kind, text }) => systemReminder(kind, text)));
}

/** The last reminder of this kind, unless the history has been replaced since. */
export function stillTold(
  { reminders, compaction }: AgentState,
  kind: string,
): EventOf<'reminder.added'> | undefined {
  const told = reminders.get(kind);
  return told && told.seq > (compaction.replaced?.seq ?? 0) ? told : undefined;
}

export function listTodos(todos: Todo[]): string {
  return todos.map(({ status, content }) => `- [${status}] ${content}`).join('\n');
}

export function today(): string {
  return new Date().toISOString().slice(0, 10);
}

const cutOff: Reminder = (state) =>
  state.cutOff
    ? {
        kind: 'cut-off',
        text:
          'Your last reply was cut off before its end, and none of its tool calls ran. ' +
          'Go on from where it broke off without repeating yourself. ' +
          'If you were writing a large file, write it in several smaller calls.',
      }
    : undefined;

const staleTodos: Reminder = ({ todos, stepsSinceTodos, configuration }) => {
  if (stepsSinceTodos < STEPS_WITHOUT_TODOS || todos.every(({ status }) => status === 'completed')) return;
  if (!configuration?.tools.some(({ name }) => name === 'TodoWrite')) return;
  return {
    kind: 'todos',
    text:
      'Your todo list has open items and has not changed for a few steps. ' +
      'If it no longer matches the work, update it with TodoWrite alongside your next calls. ' +
      `There is no need to mention this.\n\n${listTodos(todos)}`,
  };
};

const editedFiles: Reminder = ({ editedByPeople }) =>
  editedByPeople.size > 0
    ? {
        kind: 'edited-files',
        text:
          'A person has changed these files since you last saw them. Their changes are deliberate: ' +
          `keep them, and read a file again before you edit it.\n\n${[...editedByPeople].join('\n')}`,
      }
    : undefined;

const newDay: Reminder = ({ configuration, reminders }) => {
  const told = [configuration?.at, reminders.get('date')?.at];
  const stale = configuration && !told.some((at) => at?.startsWith(today()));
  return stale ? { kind: 'date', text: `The date is now ${today()} (UTC).` } : undefined;
};

/** The reminders that every agent gets. Features add their own. */
export const coreReminders: Reminder[] = [cutOff, staleTodos, repeating, editedFiles, newDay];
