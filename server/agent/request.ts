import type { EventPayload, PayloadOf } from '@/lib/protocol/events';
import type { Model, ModelError, ModelMessage, ModelRequest } from '@/server/model/model';
import { asPlainNote } from './reminders';
import type { AgentState } from './state';

type Reset = PayloadOf<'history.reset'>;

// The API takes 100 images and 32 MB. A trim goes well below, so that the cache is not lost at every step.
const IMAGE_LIMIT = { count: 100, bytes: 24_000_000 };
const IMAGES_AFTER_TRIM = { count: 20, bytes: 12_000_000 };

/** The one place where a request is made. `History` keeps its messages valid as they arrive. */
export function buildRequest({ configuration, history, openCalls }: AgentState): ModelRequest {
  if (!configuration) throw new Error('The agent has no system prompt yet.');
  if (openCalls.size > 0) throw new Error('A tool call has no result yet.');
  const { system, tools, plainNotes } = configuration;
  return {
    system,
    tools,
    messages: plainNotes ? history.messages.map(withPlainNotes) : [...history.messages],
  };
}

/** A weak model that has seen the tag writes it where its own tag for a call belongs, and invents a result in it. */
function withPlainNotes(message: ModelMessage): ModelMessage {
  if (message.role !== 'user') return message;
  const content = message.content.map((block) =>
    block.type === 'text' ? { ...block, text: asPlainNote(block.text) } : block,
  );
  return { ...message, content };
}

/** The resets without which this model's endpoint would refuse the history. */
export function resetsBefore({ endpoint, modelName, history }: AgentState, model: Model): EventPayload[] {
  // A gateway has several providers behind one address. Only Claude's models are known to read each other's thinking.
  const otherMaker = modelName !== model.name && (history.lastingThinking || model.lastingThinking);
  const foreignThinking = (endpoint !== model.endpoint || otherMaker) && history.hasThinking;
  const resets: Reset[] = foreignThinking ? [{ type: 'history.reset', reason: 'endpoint_changed' }] : [];
  const sizes = history.imageSizes();
  if (sizes.length > 0 && model.takesImages === false) {
    const text = `${model.name} takes no images, so it got a note in place of ${sizes.length === 1 ? 'one' : sizes.length}.`;
    const reset: Reset = { type: 'history.reset', reason: 'image_rejected', keepImages: 0, textOnly: true };
    return [...resets, reset, { type: 'notice.posted', level: 'warning', text }];
  }
  if (newestThatFit(sizes, IMAGE_LIMIT) === sizes.length) return resets;
  return [
    ...resets,
    { type: 'history.reset', reason: 'images_full', keepImages: newestThatFit(sizes, IMAGES_AFTER_TRIM) },
  ];
}

function newestThatFit(sizes: number[], limit: { count: number; bytes: number }): number {
  let count = 0;
  let bytes = 0;
  for (const size of sizes.toReversed()) {
    bytes += size;
    if (bytes > limit.bytes || count === limit.count) break;
    count += 1;
  }
  return count;
}

/** The reset that removes what the API rejected, if the history still holds any. */
export function resetAfter({ history }: AgentState, { code }: ModelError): Reset | undefined {
  if (code === 'thinking_rejected' && history.hasThinking) return { type: 'history.reset', reason: code };
  if (code === 'image_rejected' && history.imageSizes().length > 0) {
    return { type: 'history.reset', reason: code, keepImages: 0 };
  }
  return undefined;
}
