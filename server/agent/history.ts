import { type InputBlock, isReasoning, type ReplyBlock } from '@/lib/protocol/content';
import type { PayloadOf } from '@/lib/protocol/events';
import type { ModelMessage, ToolResultBlock } from '@/server/model/model';

type UserContent = (InputBlock | ToolResultBlock)[];
type Rewrite = Partial<
  Pick<PayloadOf<'history.reset'>, 'reason' | 'keepImages' | 'textOnly' | 'results' | 'content'>
>;

const IMAGE_REMOVED = '[An image was removed from the history here. Read it again if you need it.]';
const IMAGE_UNSEEN =
  '[An image stood here. You cannot see images, so do not read it again, and say so if it matters.]';

/** Thinking, and whatever else only the endpoint that made it can read. */
const isPrivate = (block: ReplyBlock): boolean => isReasoning(block) || 'opaque' in block;
const withoutPrivate = (blocks: ReplyBlock[]): ReplyBlock[] =>
  blocks.flatMap((block) => {
    const { opaque, ...rest } = block;
    return isReasoning(block) ? [] : [opaque ? rest : block];
  });
const isBlank = (block: ReplyBlock): boolean =>
  block.type === 'text' && (typeof block.text !== 'string' || block.text.trim() === '');

/** Reply blocks without what the API refuses to take back: blank text, and thinking that nothing follows. */
export function sendable(blocks: ReplyBlock[]): ReplyBlock[] {
  const kept = blocks.filter((block) => !isBlank(block));
  return kept.slice(0, kept.findLastIndex((block) => !isReasoning(block)) + 1);
}

/**
 * An agent's conversation, in the form that the API takes. It only grows, except in `reset`. A message is
 * replaced rather than changed, so a request that was built earlier stays as it was.
 */
export class History {
  #messages: ModelMessage[] = [];
  /** Calls of the API's own tools that have no result yet. */
  readonly #openServerCalls = new Set<unknown>();
  /** All its thinking comes from one endpoint, so the last reply speaks for the rest. */
  #lastingThinking = false;

  get messages(): readonly ModelMessage[] {
    return this.#messages;
  }

  /** To try a reset on. */
  copy(): History {
    const copy = new History();
    copy.#messages = [...this.#messages];
    copy.#lastingThinking = this.#lastingThinking;
    return copy;
  }

  /** While the API is in the middle of a tool of its own, it takes tool results and nothing else. */
  get takesText(): boolean {
    return this.#openServerCalls.size === 0;
  }

  get lastingThinking(): boolean {
    return this.#lastingThinking;
  }

  get hasThinking(): boolean {
    return this.#messages.some(({ role, content }) => role === 'assistant' && content.some(isPrivate));
  }

  /** The base64 length of each image, oldest first. */
  imageSizes(): number[] {
    const sizes: number[] = [];
    const visit = (blocks: UserContent): void => {
      for (const block of blocks) {
        if (block.type === 'image') sizes.push(block.source.data.length);
        if (block.type === 'tool_result') visit(block.content);
      }
    };
    for (const message of this.#messages) if (message.role === 'user') visit(message.content);
    return sizes;
  }

  addInput(blocks: InputBlock[]): void {
    const added = blocks.filter((block) => !isBlank(block));
    if (added.length === 0) return;
    this.#abandonServerCalls();
    this.#extendUserMessage((content) => [...content, ...added]);
  }

  /** Results keep the order of their calls, since some endpoints pair them by position. */
  addResult(callId: string, blocks: InputBlock[], isError: boolean): void {
    const content = blocks.filter((block) => !isBlank(block) && (!isError || block.type === 'text'));
    const result: ToolResultBlock = {
      type: 'tool_result',
      tool_use_id: callId,
      content: content.length > 0 ? content : [{ type: 'text', text: '(no output)' }],
      ...(isError ? { is_error: true } : {}),
    };
    const calls: ReplyBlock[] = this.#messages.findLast(({ role }) => role === 'assistant')?.content ?? [];
    const place = (block: UserContent[number]): number =>
      block.type === 'tool_result' ? calls.findIndex(({ id }) => id === block.tool_use_id) : calls.length;
    this.#extendUserMessage((earlier) => [...earlier, result].sort((a, b) => place(a) - place(b)));
  }

  addReply(blocks: ReplyBlock[], lastingThinking = false): void {
    const content = sendable(blocks);
    if (content.length === 0) return;
    this.#lastingThinking = lastingThinking;
    for (const block of content) {
      if (block.type === 'server_tool_use') this.#openServerCalls.add(block.id);
      else this.#openServerCalls.delete(block.tool_use_id);
    }
    const last = this.#messages.at(-1);
    if (last?.role !== 'assistant') this.#messages.push({ role: 'assistant', content });
    else this.#messages.splice(-1, 1, { role: 'assistant', content: [...last.content, ...content] });
  }

  /** Most endpoints bind thinking to all that came before it, so theirs does not survive an edit of the history. */
  reset({ reason, keepImages = Number.POSITIVE_INFINITY, textOnly, results = [], content }: Rewrite): void {
    if (content) {
      this.#messages = [];
      this.#openServerCalls.clear();
      return this.addInput(content);
    }
    const texts = new Map(results.map(({ callId, text }) => [callId, text]));
    const contentOf = (result: ToolResultBlock): InputBlock[] => {
      const text = texts.get(result.tool_use_id);
      return text === undefined ? result.content : [{ type: 'text', text }];
    };
    let toRemove = this.imageSizes().length - keepImages;
    const trim = (block: InputBlock): InputBlock =>
      block.type === 'image' && toRemove-- > 0
        ? { type: 'text', text: textOnly ? IMAGE_UNSEEN : IMAGE_REMOVED }
        : block;
    const thinkingStays =
      this.#lastingThinking && reason !== 'endpoint_changed' && reason !== 'thinking_rejected';
    this.#messages = this.#messages.map((message) =>
      message.role === 'assistant'
        ? {
            role: 'assistant',
            content: thinkingStays ? message.content : withoutPrivate(message.content),
          }
        : {
            role: 'user',
            content: message.content.map((block) =>
              block.type === 'tool_result' ? { ...block, content: contentOf(block).map(trim) } : trim(block),
            ),
          },
    );
  }

  #extendUserMessage(extend: (content: UserContent) => UserContent): void {
    const last = this.#messages.at(-1);
    if (last?.role === 'user') this.#messages.splice(-1, 1, { role: 'user', content: extend(last.content) });
    else this.#messages.push({ role: 'user', content: extend([]) });
  }

  /** A paused reply that was never resumed loses its unanswered calls, and the thinking bound to them. */
  #abandonServerCalls(): void {
    if (this.takesText) return;
    let edited = false;
    this.#messages = this.#messages.flatMap((message): ModelMessage[] => {
      if (message.role === 'user') return [message];
      const content = sendable(
        message.content.filter((block) => {
          const open = block.type === 'server_tool_use' && this.#openServerCalls.has(block.id);
          edited ||= open;
          return !open && !(edited && isReasoning(block));
        }),
      );
      return content.length > 0 ? [{ role: 'assistant', content }] : [];
    });
    this.#openServerCalls.clear();
  }
}

/** What the model gets of a message. */
export function contentOf({ text, content }: PayloadOf<'message.delivered'>): InputBlock[] {
  return content ?? [{ type: 'text', text }];
}
