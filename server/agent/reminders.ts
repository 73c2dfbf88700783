import type { EventOf, PayloadOf } from '@/lib/protocol/events';
import type { Todo } from '@/lib/protocol/todos';
import { orAbort } from '@/server/platform/abort';
import { prompt } from '@/server/platform/prompts';
import type { Agent, Due, Reminder } from './agent';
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

function due(kind: string, values?: Record<string, string | number>): Due {
  return { kind, text: prompt(`reminders/${kind}`, values) };
}

export function today(): string {
  return new Date().toISOString().slice(0, 10);
}

const cutOff: Reminder = (state) => (state.cutOff ? due('cut-off') : undefined);

const staleTodos: Reminder = ({ todos, stepsSinceTodos, configuration }) => {
  if (stepsSinceTodos < STEPS_WITHOUT_TODOS || todos.every(({ status }) => status === 'completed')) return;
  if (!configuration?.tools.some(({ name }) => name === 'TodoWrite')) return;
  return due('todos', { todos: listTodos(todos) });
};

const editedFiles: Reminder = ({ editedByPeople }) =>
  editedByPeople.size > 0 ? due('edited-files', { paths: [...editedByPeople].join('\n') }) : undefined;

const newDay: Reminder = ({ configuration, reminders }) => {
  const told = [configuration?.at, reminders.get('date')?.at];
  const stale = configuration && !told.some((at) => at?.startsWith(today()));
  return stale ? due('date', { date: today() }) : undefined;
};

/** The reminders that every agent gets. Features add their own. */
export const coreReminders: Reminder[] = [cutOff, staleTodos, repeating, editedFiles, newDay];
