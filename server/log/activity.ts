import { totalTokens } from '@/lib/protocol/content';
import { type EventOf, type EventType, MAIN_AGENT, type SessionEvent } from '@/lib/protocol/events';
import type { SessionStatus } from '@/lib/protocol/sessions';
import type { Todo } from '@/lib/protocol/todos';

/** Where a session stands. It follows from a handful of events, so a long log is not read to open one. */
export interface Activity {
  queued: readonly EventOf<'message.queued'>[];
  pending: readonly EventOf<'approval.requested'>[];
  agentsInTurn: readonly string[];
  failed: boolean;
  todos: Todo[];
  contextTokens: number;
}

export const AT_START: Activity = {
  queued: [],
  pending: [],
  agentsInTurn: [],
  failed: false,
  todos: [],
  contextTokens: 0,
};

/** Of these, only each agent's latest matters. */
export const ACTIVITY_TYPES: EventType[] = [
  'turn.started',
  'turn.ended',
  'todos.updated',
  'model.replied',
  'history.reset',
  'session.rewound',
];

export function advance(activity: Activity, event: SessionEvent): Activity {
  const main = event.agentId === MAIN_AGENT;
  switch (event.type) {
    case 'message.queued':
      return { ...activity, queued: [...activity.queued, event] };
    case 'message.delivered':
      return {
        ...activity,
        queued: activity.queued.filter(({ messageId }) => messageId !== event.messageId),
      };
    case 'approval.requested':
      return { ...activity, pending: [...activity.pending, event] };
    case 'approval.answered':
    case 'approval.withdrawn':
      return {
        ...activity,
        pending: activity.pending.filter(({ approvalId }) => approvalId !== event.approvalId),
      };
    case 'turn.started':
      return { ...activity, agentsInTurn: [...activity.agentsInTurn, event.agentId] };
    case 'turn.ended':
      return {
        ...activity,
        agentsInTurn: activity.agentsInTurn.filter((id) => id !== event.agentId),
        failed: main ? event.outcome === 'error' : activity.failed,
      };
    case 'todos.updated':
      return main ? { ...activity, todos: event.todos } : activity;
    case 'model.replied':
      return main ? { ...activity, contextTokens: totalTokens(event.usage) } : activity;
    case 'history.reset':
      return main && event.tokens ? { ...activity, contextTokens: event.tokens.after } : activity;
    case 'session.rewound':
      return { ...activity, failed: false, contextTokens: event.contextTokens ?? activity.contextTokens };
    default:
      return activity;
  }
}

export function statusOf(activity: Activity): SessionStatus {
  if (activity.pending.length > 0) return 'waiting';
  if (activity.agentsInTurn.length > 0 || activity.queued.length > 0) return 'running';
  return activity.failed ? 'error' : 'idle';
}
