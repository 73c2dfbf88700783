import type { EventOf, EventType, SessionEvent } from '@/lib/protocol/events';
import { rewoundBy } from '@/lib/transcript/rewound';
import type { Database } from './database';
import { eventsOfTypes } from './events';

/** Tells the seqs that rewinds have taken out of the session's conversation. */
export function rewoundIn(database: Database, sessionId: string): (seq: number) => boolean {
  return rewoundBy(eventsOfTypes(database, sessionId, ['session.rewound']));
}

/** The events of these types that no rewind has taken out. */
export function conversationEvents<Type extends EventType>(
  database: Database,
  sessionId: string,
  types: Type[],
): EventOf<Type>[] {
  return withoutRewound(database, sessionId, eventsOfTypes(database, sessionId, types));
}

export function withoutRewound<Event extends { seq: number }>(
  database: Database,
  sessionId: string,
  events: Event[],
): Event[] {
  if (events.length === 0) return events;
  const isRewound = rewoundIn(database, sessionId);
  return events.filter(({ seq }) => !isRewound(seq));
}

/** An agent's events of one type since its history was last replaced: by a summary or /clear, unless told which. */
export function eventsSinceReplaced<Type extends EventType>(
  database: Database,
  sessionId: string,
  agentId: string,
  type: Type,
  reasons: string[] = ['summarised', 'cleared'],
): EventOf<Type>[] {
  const events: SessionEvent[] = conversationEvents(database, sessionId, [type, 'history.reset']).filter(
    (event) => event.agentId === agentId,
  );
  const last = events.findLastIndex(
    (event) => event.type === 'history.reset' && reasons.includes(event.reason),
  );
  return events.slice(last + 1).filter((event): event is EventOf<Type> => event.type === type);
}
