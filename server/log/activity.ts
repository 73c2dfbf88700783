import { totalTokens } from '@/lib/protocol/content';
import { type EventOf, type EventType, MAIN_AGENT, type SessionEvent } from '@/lib/protocol/events';
import type { SessionStatus } from '@/lib/protocol/sessions';
import type { Todo } from '@/lib/protocol/todos';

/** Where a session stands. It follows from a handful of events, so a long log is not read to open one. */
export interface Standing {
  queued: readonly EventOf<'message.queued'>[];
  pending: readonly EventOf<'approval.requested'>[];
  agentsInTurn: readonly string[];
  failed: boolean;
  todos: Todo[];
  contextTokens: number;
}

export const AT_START: Standing = {
  queued: [],
  pending: [],
  agentsInTurn: [],
  failed: false,
  todos: [],
  contextTokens: 0,
};

/** Of these, only each agent's latest matters. */
export const STANDING_TYPES: EventType[] = [
  'turn.started',
  'turn.ended',
  'todos.updated',
  'model.replied',
  'history.reset',
  'session.rewound',
];

export function advance(standing: Standing, event: SessionEvent): Standing {
  const main = event.agentId === MAIN_AGENT;
  switch (event.type) {
    case 'message.queued':
      return { ...standing, queued: [...standing.queued, event] };
    case 'message.delivered':
      return {
        ...standing,
        queued: standing.queued.filter(({ messageId }) => messageId !== event.messageId),
      };
    case 'approval.requested':
      return { ...standing, pending: [...standing.pending, event] };
    case 'approval.answered':
    case 'approval.withdrawn':
      return {
        ...standing,
        pending: standing.pending.filter(({ approvalId }) => approvalId !== event.approvalId),
      };
    case 'turn.started':
      return { ...standing, agentsInTurn: [...standing.agentsInTurn, event.agentId] };
    case 'turn.ended':
      return {
        ...standing,
        agentsInTurn: standing.agentsInTurn.filter((id) => id !== event.agentId),
        failed: main ? event.outcome === 'error' : standing.failed,
      };
    case 'todos.updated':
      return main ? { ...standing, todos: event.todos } : standing;
    case 'model.replied':
      return main ? { ...standing, contextTokens: totalTokens(event.usage) } : standing;
    case 'history.reset':
      return main && event.tokens ? { ...standing, contextTokens: event.tokens.after } : standing;
    case 'session.rewound':
      return { ...standing, failed: false, contextTokens: event.contextTokens ?? standing.contextTokens };
    default:
      return standing;
  }
}

export function statusOf(standing: Standing): SessionStatus {
  if (standing.pending.length > 0) return 'waiting';
  if (standing.agentsInTurn.length > 0 || standing.queued.length > 0) return 'running';
  return standing.failed ? 'error' : 'idle';
}
