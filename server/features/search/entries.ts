import { isText, isThinking, isToolCall, type ReplyBlock, textOf } from '@/lib/protocol/content';
import type { SessionEvent } from '@/lib/protocol/events';
import { cutMiddle } from '@/lib/text/cut';
import { stringsIn } from '@/lib/text/strings-in';

const MAX_ENTRY_CHARS = 100_000;

/** What can be found of an event: messages, replies with their calls, and the calls' output. */
export function entryOf(event: SessionEvent): { from: string; text: string } | undefined {
  const entry = (from: string, text: string): { from: string; text: string } => ({
    from,
    text: cutMiddle(text, MAX_ENTRY_CHARS, '…'),
  });
  switch (event.type) {
    case 'message.delivered':
      return entry(event.author?.name ?? 'Automatic message', event.text);
    case 'model.replied':
      return entry('Agent', event.content.flatMap(textsOf).join('\n'));
    case 'tool.finished':
      return entry(event.name, textOf(event.content));
    default:
      return undefined;
  }
}

function textsOf(block: ReplyBlock): string[] {
  if (isToolCall(block)) return stringsIn(block.input);
  if (isThinking(block)) return [block.thinking];
  return isText(block) ? [block.text] : [];
}
