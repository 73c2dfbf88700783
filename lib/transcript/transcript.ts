import { TASK_SOURCE } from '@/lib/protocol/agents';
import { addUsage, isText, isThinking, isToolCall, NO_USAGE, type ReplyBlock } from '@/lib/protocol/content';
import { type EventOf, MAIN_AGENT, type SessionEvent } from '@/lib/protocol/events';
import { HOOK_SOURCE } from '@/lib/protocol/hooks';
import { commandItem, compactionItems } from './conversation-items';
import { hookItems, isAside, type Item, itemKey, type Subagent, type ToolItem } from './items';
import { rewindItem } from './rewind-items';

/** An event that a newer server knows and this code does not. It still takes up its seq. */
export type UnknownEvent = { type: 'unknown'; seq: number };
export type LoggedEvent = SessionEvent | UnknownEvent;

/** What people see of a run of events that starts at a step boundary. */
export type Transcript = {
  /** Whose it is: the main agent's or a teammate's. */
  agentId: string;
  items: readonly Item[];
  lastSeq: number;
  /** The fault that the model request in progress is being retried for. */
  retry: EventOf<'model.retrying'> | undefined;
  /** Undefined between turns, and when the turn began before the first event. */
  turnStartedAt: string | undefined;
  summarising: boolean;
};

export const EMPTY_TRANSCRIPT: Transcript = {
  agentId: MAIN_AGENT,
  items: [],
  lastSeq: 0,
  retry: undefined,
  turnStartedAt: undefined,
  summarising: false,
};

/** Adds events to a transcript. Those it already holds are skipped, so a replay doubles nothing. */
export function foldEvents(transcript: Transcript, events: readonly LoggedEvent[]): Transcript {
  return events.reduce(foldEvent, transcript);
}

export function foldEvent(transcript: Transcript, event: LoggedEvent): Transcript {
  if (event.seq <= transcript.lastSeq) return transcript;
  if (event.type === 'unknown') return { ...transcript, lastSeq: event.seq };
  if (event.agentId !== transcript.agentId)
    return { ...transcript, items: nest(transcript.items, event), lastSeq: event.seq };
  return {
    agentId: transcript.agentId,
    items: nextItems(transcript.items, event),
    lastSeq: event.seq,
    retry: event.type === 'model.retrying' ? event : endsAttempt(event) ? undefined : transcript.retry,
    turnStartedAt:
      event.type === 'turn.started'
        ? event.at
        : event.type === 'turn.ended'
          ? undefined
          : transcript.turnStartedAt,
    summarising: event.type === 'summary.requested' || (transcript.summarising && !endsSummary(event)),
  };
}

/** Puts the page of events that ends where the transcript begins in front of it. */
export function prependPage(transcript: Transcript, page: readonly LoggedEvent[]): Transcript {
  const { items } = foldEvents({ ...EMPTY_TRANSCRIPT, agentId: transcript.agentId }, page);
  return { ...transcript, items: [...items, ...transcript.items] };
}

export function hasMessage({ items }: Transcript, messageId: string): boolean {
  return items.findLastIndex((item) => 'messageId' in item && item.messageId === messageId) >= 0;
}

/** Whether the model request that was in progress, if any, is over. */
export function endsAttempt({ type }: SessionEvent): boolean {
  return (
    type === 'model.replied' ||
    type === 'model.retrying' ||
    type === 'turn.recovered' ||
    type === 'turn.ended'
  );
}

function endsSummary(event: SessionEvent): boolean {
  if (event.type === 'history.reset') return event.content !== undefined;
  return event.type === 'summary.abandoned' || event.type === 'turn.ended';
}

function nextItems(items: readonly Item[], event: SessionEvent): readonly Item[] {
  const key = itemKey(event.seq);
  switch (event.type) {
    case 'message.delivered': {
      // The hook's own row shows it.
      if (event.source === HOOK_SOURCE) return items;
      const { messageId, text, author, at, source, mail, images, selection, mentions, checkpointId } = event;
      return [
        ...items,
        {
          kind: 'message',
          key,
          messageId,
          text,
          author,
          at,
          source,
          mail,
          images,
          selection,
          mentions,
          checkpointId,
        },
      ];
    }
    case 'session.rewound':
    case 'session.forked':
      return [...items, rewindItem(event, key)];
    case 'command.answered':
      return [...items, commandItem(event, key)];
    case 'history.reset':
    case 'summary.abandoned':
      return [...items, ...compactionItems(event, key)];
    case 'model.replied':
      return [...items, ...event.content.flatMap((block, i) => blockItems(block, itemKey(event.seq, i)))];
    case 'tool.started':
      return updateCall(items, event, { startedAt: event.at, decision: event.decision });
    case 'tool.refused':
      return updateCall(items, event, { decision: event.decision });
    case 'tool.finished': {
      const { content, isError, details } = event;
      return updateCall(items, event, { result: { content, isError, details } });
    }
    case 'agent.started': {
      const { seq, callId, startedId: id, profile } = event;
      const { type, description, maxSteps: stepsLeft = Infinity } = profile;
      const fresh = { task: '', items: [], seqs: [], usage: NO_USAGE, retrying: false };
      const subagent = { id, type, description, stepsLeft, ...fresh };
      return callId === undefined ? items : updateCall(items, { seq, callId }, { subagent });
    }
    case 'approval.requested': {
      const { seq, request, approvalId: id } = event;
      if (request.kind === 'network') return items;
      const questions = request.kind === 'question' ? request.questions : undefined;
      return updateCall(
        items,
        { seq, callId: request.callId },
        { approval: { id, waiting: true, questions } },
      );
    }
    case 'approval.answered':
    case 'approval.withdrawn':
      return settleApproval(items, event);
    case 'hook.ran': {
      const { seq, callId, input } = event;
      const shown = callId && input ? updateCall(items, { seq, callId }, { input }) : items;
      const rows = hookItems(event, key);
      return rows.length > 0 ? [...shown, ...rows] : shown;
    }
    case 'network.decided':
      return addConnection(items, event);
    case 'stance.changed': {
      const { mode, readOnly, offline, person } = event;
      return [...items, { kind: 'stance', key, stance: { mode, readOnly, offline }, person }];
    }
    case 'owner.changed':
      return [...items, { kind: 'notice', key, level: 'info', text: handoverInWords(event) }];
    case 'notice.posted':
      return [...items, { kind: 'notice', key, level: event.level, text: event.text }];
    case 'turn.recovered':
      return [...items, { kind: 'recovered', key }];
    case 'turn.ended':
      if (event.outcome === 'finished') return items;
      if (event.outcome === 'interrupted') return [...items, { kind: 'interrupted', key }];
      return [...items, { kind: 'failed', key, ...(event.error ?? UNEXPLAINED) }];
    default:
      return items;
  }
}

/** A subagent works within one step of the main agent, so any page with its events has its call too. */
function nest(items: readonly Item[], event: SessionEvent): readonly Item[] {
  const index = items.findLastIndex((item) => item.kind === 'tool' && item.subagent?.id === event.agentId);
  const call = items[index];
  if (call?.kind !== 'tool' || !call.subagent) return items;
  const { subagent } = call;
  const seqs = [...subagent.seqs, event.seq];
  const usage = 'usage' in event ? addUsage(subagent.usage, event.usage) : subagent.usage;
  const retrying = endsAttempt(event) ? event.type === 'model.retrying' : subagent.retrying;
  return items.with(index, { ...call, subagent: { ...advanced(subagent, event), seqs, usage, retrying } });
}

/** Its task and its end are shown by the call's own row. */
function advanced(subagent: Subagent, event: SessionEvent): Subagent {
  if (event.type === 'turn.ended') return { ...subagent, outcome: event.outcome };
  if ('source' in event && event.source === TASK_SOURCE) return { ...subagent, task: event.text };
  const stepsLeft = subagent.stepsLeft - (event.type === 'model.replied' ? 1 : 0);
  return { ...subagent, stepsLeft, items: nextItems(subagent.items, event) };
}

function handoverInWords({ from, to, person }: EventOf<'owner.changed'>): string {
  const whose = person.id === from.id ? 'this' : `${from.name}'s`;
  return person.id === to.id
    ? `${person.name} took over ${whose} session.`
    : `${person.name} handed ${whose} session over to ${to.name}.`;
}

const UNEXPLAINED = { code: 'unknown', message: 'The turn ended with an error.' };

function blockItems(block: ReplyBlock, key: string): Item[] {
  if (isToolCall(block)) {
    const { id: callId, name, input } = block;
    return [{ kind: 'tool', key, callId, name, input, startedAt: undefined, result: undefined }];
  }
  if (isText(block) && block.text.trim()) return [{ kind: 'text', key, text: block.text, streaming: false }];
  if (isThinking(block) && block.thinking.trim()) {
    return [{ kind: 'thinking', key, text: block.thinking, streaming: false }];
  }
  return [];
}

// A call's row, as later events change it, and the rows for the connections that calls make.

/** Some endpoints number their calls afresh in each reply, so an id names the latest open call that has it. */
function updateCall(
  items: readonly Item[],
  { seq, callId }: { seq: number; callId: string },
  change: Partial<ToolItem>,
): readonly Item[] {
  const index = items.findLastIndex((item) => item.kind === 'tool' && item.callId === callId && !item.result);
  return changeCall(items, index, seq, change);
}

function changeCall(
  items: readonly Item[],
  index: number,
  seq: number,
  change: Partial<ToolItem>,
): readonly Item[] {
  const call = items[index];
  if (call?.kind !== 'tool') return items;
  return items.with(index, { ...call, ...change, laterSeqs: [...(call.laterSeqs ?? []), seq] });
}

function settleApproval(
  items: readonly Item[],
  event: EventOf<'approval.answered' | 'approval.withdrawn'>,
): readonly Item[] {
  const id = event.approvalId;
  const answered = 'answer' in event ? { answer: event.answer, person: event.person } : undefined;
  const index = items.findLastIndex((item) => item.kind === 'tool' && item.approval?.id === id);
  const call = items[index];
  const asked = call?.kind === 'tool' ? call.approval : undefined;
  return changeCall(items, index, event.seq, { approval: { ...asked, id, waiting: false, answered } });
}

/** One install opens many connections, which share a row. */
function addConnection(
  items: readonly Item[],
  { seq, host, port, decision }: EventOf<'network.decided'>,
): readonly Item[] {
  const start = items.findLastIndex((item) => !isAside(item));
  const alike = JSON.stringify([host, port, decision]);
  const index = items.findLastIndex(
    (item, at) =>
      at > start &&
      item.kind === 'network' &&
      JSON.stringify([item.host, item.port, item.decision]) === alike,
  );
  const row = items[index];
  if (row?.kind === 'network') return items.with(index, { ...row, laterSeqs: [...row.laterSeqs, seq] });
  return [...items, { kind: 'network', key: itemKey(seq), host, port, decision, laterSeqs: [] }];
}
