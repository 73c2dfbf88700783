// What the log says of an agent's instructions.
import type { EventOf } from '@/lib/protocol/events';
import type { LoadedInstruction } from '@/lib/protocol/knowledge';
import type { Database } from '@/server/db/database';
import { conversationEvents, eventsSinceReplaced } from '@/server/db/rewinds';

const TYPE = 'instructions.loaded';

const listsIn = (events: EventOf<typeof TYPE>[], via: 'prompt' | 'reminder'): LoadedInstruction[][] =>
  events.flatMap((event) => (event.via === via ? [event.instructions] : []));

/** Nothing before the agent's first request. */
export function inPrompt(
  database: Database,
  sessionId: string,
  agentId: string,
): LoadedInstruction[] | undefined {
  const events = conversationEvents(database, sessionId, [TYPE]).filter((event) => event.agentId === agentId);
  return listsIn(events, 'prompt').at(-1);
}

/** Those that reminders have brought since the history was replaced, for one of `reasons` if given. */
export function inReminders(
  database: Database,
  sessionId: string,
  agentId: string,
  reasons?: string[],
): LoadedInstruction[] {
  return listsIn(eventsSinceReplaced(database, sessionId, agentId, TYPE, reasons), 'reminder').flat();
}

/** All that hold now. */
export function loadedInstructions(
  database: Database,
  sessionId: string,
  agentId: string,
): LoadedInstruction[] | undefined {
  const frozen = inPrompt(database, sessionId, agentId);
  if (!frozen) return undefined;
  const all = [...frozen, ...inReminders(database, sessionId, agentId)];
  const latest = new Map(all.map((note) => [`${note.layer} ${note.path}`, note]));
  return [...latest.values()].filter(({ characters }) => characters > 0);
}
