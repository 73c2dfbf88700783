// A call's row, as later events change it, and the rows for the connections that calls make.
import type { EventOf } from '@/lib/protocol/events';
import { type Item, isAside, itemKey, type ToolItem } from './items';

/** Some endpoints number their calls afresh in each reply, so an id names the latest open call that has it. */
export function updateCall(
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

export function settleApproval(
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
export function addConnection(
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
