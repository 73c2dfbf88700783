import type { EventOf, EventPayload } from '@/lib/protocol/events';
import type { Agent, Delivery } from './agent';

export function delivery(queued: EventOf<'message.queued'>): Delivery {
  const { messageId, text, author, source, command, mail, images, selection } = queued;
  return { type: 'message.delivered', messageId, text, author, source, command, mail, images, selection };
}

/** Empties the inbox in order. What follows a request for a summary waits until that is written. */
export async function takeMessages(agent: Agent, signal: AbortSignal): Promise<void> {
  const { state } = agent;
  while (state.inbox[0] && !state.compaction.wanted) {
    const queued = state.inbox[0];
    if (queued.afterWork && state.awaitsReply) return;
    const { message, events } = await agent.receive(delivery(queued), signal);
    signal.throwIfAborted();
    // It may have been withheld meanwhile.
    if (state.inbox.includes(queued)) agent.record(message, ...events);
  }
}

/** What becomes of a message that waited when Stop came: it joins the history, unless something had to see it first. */
export async function deliveryAtStop(
  agent: Agent,
  queued: EventOf<'message.queued'>,
): Promise<EventPayload[]> {
  const message = delivery(queued);
  if (!(await agent.mustReceive(message))) {
    const receipt = agent.receiveStopped(message);
    return [receipt.message, ...receipt.events];
  }
  const text =
    'Stop came before this message was handled, so the agent did not get it. Send it again if you still want it.';
  return [
    { ...message, content: [] },
    { type: 'notice.posted', level: 'info', text },
  ];
}
