import { messageOf } from '@/lib/protocol/errors';
import type { EventPayload, PayloadOf } from '@/lib/protocol/events';
import { ModelError } from '@/server/model/model';
import { logger } from '@/server/platform/logger';
import { type Agent, Stop, TurnFailure } from './agent';
import { deliveryAtStop } from './inbox';
import { runLoop } from './loop';
import { systemReminder } from './reminders';
import type { OpenCall } from './state';

const MAX_CRASHES = 3;
const NO_AUTHORITY =
  'Berth stopped you here, because a person whom you worked for lost access to this session. ' +
  'Follow the next message; take up the earlier work again only if it asks for that.';

type TurnEnd = Omit<PayloadOf<'turn.ended'>, 'type' | 'messageIds'>;

/** Runs one turn to its recorded end: a new one, or the one that the log left open. */
export async function runTurn(agent: Agent, signal: AbortSignal): Promise<void> {
  const { state } = agent;
  try {
    if (state.turn) recover(agent);
    else agent.record({ type: 'turn.started' });
    await runLoop(agent, signal);
    end(agent, { outcome: 'finished' });
  } catch (error) {
    if (signal.reason instanceof Stop) return stop(agent, signal.reason);
    if (signal.aborted) return;
    if (error instanceof Stop) return stop(agent, error);
    end(
      agent,
      { outcome: 'error', error: describe(error) },
      closeCalls(state.openCalls.values(), 'the turn failed'),
    );
  }
}

function recover(agent: Agent): void {
  const calls = [...agent.state.openCalls.values()];
  const cause = 'the server restarted';
  // A call that waits for a person or another agent goes on waiting, with those behind it. That is no crash of this step.
  if (calls.some(({ started, approval, delegate }) => delegate || (approval && !started))) {
    return agent.record(
      ...closeCalls(
        calls.filter(({ started, delegate }) => started && !delegate),
        cause,
      ),
    );
  }
  agent.record({ type: 'turn.recovered' }, ...closeCalls(calls, cause));
  if (agent.state.crashes >= MAX_CRASHES) {
    const message = `The server stopped ${MAX_CRASHES} times during this step, so the turn was not resumed.`;
    throw new TurnFailure('crashed', message);
  }
}

async function stop(agent: Agent, { waitingIds, by }: Stop): Promise<void> {
  const { state } = agent;
  const waiting = state.inbox.filter(({ messageId }) => waitingIds.includes(messageId));
  const deliveries = await Promise.all(waiting.map((message) => deliveryAtStop(agent, message)));
  // One may have been withheld meanwhile.
  const stillDue = waiting.flatMap((message, at) => (state.inbox.includes(message) && deliveries[at]) || []);
  end(agent, { outcome: 'interrupted' }, [
    ...closeCalls(state.openCalls.values(), `${by === 'person' ? 'the user' : 'Berth'} stopped the turn`),
    ...stillDue,
    systemReminder(
      'stopped',
      by === 'person'
        ? 'The user pressed Stop here. Follow their next message; take up the earlier work again only if they want it.'
        : NO_AUTHORITY,
    ),
  ]);
}

function end(agent: Agent, turnEnd: TurnEnd, before: EventPayload[] = []): void {
  const delivered = before.flatMap((event) => (event.type === 'message.delivered' ? [event.messageId] : []));
  const messageIds = [...(agent.state.turn?.messageIds ?? []), ...delivered];
  agent.record(...before, { type: 'turn.ended', messageIds, ...turnEnd });
}

export function neverStarted(cause: string): string {
  return `This call never started, because ${cause}. It changed nothing.`;
}

/** Gives each call a result that says what is known of it. Berth never runs a started call again. */
function closeCalls(calls: Iterable<OpenCall>, cause: string): EventPayload[] {
  return [...calls].flatMap(({ call, started, approval }): EventPayload[] => {
    const text = started
      ? `This call started, but ${cause} before it returned, so its outcome is unknown: ` +
        'it may have done all, part or none of its work. Check the current state before you repeat it.'
      : neverStarted(cause);
    const result = {
      callId: call.id,
      name: call.name,
      content: [{ type: 'text' as const, text }],
      isError: true,
    };
    const asking = approval && !approval.settled ? [approval.id] : [];
    return [
      ...asking.map((approvalId) => ({ type: 'approval.withdrawn' as const, approvalId })),
      { type: 'tool.finished', ...result },
    ];
  });
}

function describe(error: unknown): { code: string; message: string } {
  if (error instanceof ModelError || error instanceof TurnFailure) {
    return { code: error.code, message: error.message };
  }
  logger.error({ err: error }, 'A turn failed unexpectedly');
  return { code: 'internal', message: `Berth could not go on: ${messageOf(error)}` };
}
