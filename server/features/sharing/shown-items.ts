// From the chat's rows to those that may leave it. What a row holds but does not show, no preview could reveal.
import type { InputBlock } from '@/lib/protocol/content';
import { nestedItem, type SharedItem, sharedItem } from '@/lib/protocol/shared-items';
import type { Item, MessageItem, ToolItem } from '@/lib/transcript/items';
import { describeRewind } from '@/lib/transcript/rewind-items';

const NO_IMAGE = '[An image is left out.]';

export interface Showing {
  images: boolean;
  /** Sees each call first, also a subagent's. */
  mask?: (call: ToolItem) => ToolItem;
}

export function shownItems(items: readonly Item[], showing: Showing): SharedItem[] {
  return items.flatMap((item) => sharedItem.safeParse(shown(item, showing)).data ?? []);
}

/** Gives null for a row that stays out. */
function shown(item: Item, showing: Showing): Item | null {
  switch (item.kind) {
    case 'message':
      return shownMessage(item);
    case 'tool':
      return shownCall(showing.mask?.(item) ?? item, showing);
    case 'rewind':
      return { kind: 'notice', key: item.key, level: 'info', text: describeRewind(item) };
    case 'text':
    case 'thinking':
    case 'compaction':
    case 'hook':
    case 'network':
    case 'stance':
    case 'notice':
    case 'recovered':
    case 'interrupted':
    case 'failed':
      return item;
    case 'command':
    case 'fork':
      return null;
  }
}

function shownMessage({ text, images = [], selection, ...message }: MessageItem): MessageItem {
  return {
    ...message,
    text: [text, ...images.map(() => NO_IMAGE)].join('\n').trim(),
    selection: selection && { ...selection, text: '' },
  };
}

function shownCall(call: ToolItem, showing: Showing): ToolItem {
  const { input, result, approval, subagent } = call;
  const block = (part: InputBlock): InputBlock =>
    part.type === 'image' && !showing.images ? { type: 'text', text: `\n${NO_IMAGE}` } : part;
  const questions = approval?.questions?.map(({ question }) => ({ question, options: [] }));
  const changed = result?.details?.kind === 'diff' && !result.isError;
  return {
    ...call,
    // The diff stands for a change's input, and the questions for theirs.
    input: changed ? withoutText(input) : questions ? {} : input,
    result: result && { ...result, content: result.content.map(block) },
    approval: approval && { ...approval, questions },
    subagent: subagent && {
      ...subagent,
      items: subagent.items.flatMap((item) => nestedItem.safeParse(shown(item, showing)).data ?? []),
      // Only its sign is shown, and JSON has no infinity.
      stepsLeft: Math.sign(subagent.stepsLeft),
    },
  };
}

function withoutText(input: unknown): unknown {
  const fields = typeof input === 'object' && input !== null ? Object.entries(input) : [];
  return Object.fromEntries(fields.filter(([name]) => /_path$|^edit_mode$/.test(name)));
}
