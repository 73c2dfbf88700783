import { isToolCall, type ReplyBlock } from '@/lib/protocol/content';
import type { ReplyDelta } from '@/lib/protocol/frames';
import { INVALID_INPUT, type ModelReply, type ReplyOptions } from '@/server/model/model';
import { newId } from '@/server/platform/ids';
import { type BlockDelta, BrokenStream, type ReportedUsage, type StreamEvent } from './messages-events';

interface DraftBlock {
  index: number;
  block: ReplyBlock;
  inputJson: string;
  stopped: boolean;
}

/**
 * A reply, as far as its events have arrived. The SDK's own accumulator would turn a cut tool input into a
 * plausible one, and fails on what compatible endpoints leave out.
 */
export class ReplyDraft {
  /** Whether any event has come, and so whether the endpoint bills this attempt. */
  begun = false;
  complete = false;
  /** The model that wrote it, by its own account. */
  model?: string;
  readonly usage: ReportedUsage = {};
  /** Stands in for the output count until `message_delta` brings it. */
  uncountedCharacters = 0;
  readonly #blocks: DraftBlock[] = [];
  #stopReason?: string;
  #explanation?: string;

  constructor(private readonly watchers: Pick<ReplyOptions, 'onDelta' | 'onInput'>) {}

  /** Nothing was written, and nothing counted. */
  get isEmpty(): boolean {
    return this.#blocks.length === 0 && !Object.values(this.usage).some(Boolean);
  }

  add(event: StreamEvent): void {
    if (this.begun && event.type === 'message_start') throw new BrokenStream('began a second time');
    this.begun = true;
    switch (event.type) {
      case 'message_start':
        this.model = event.message.model;
        return this.#count(event.message.usage);
      case 'content_block_start':
        return this.#start(event.index, event.content_block);
      case 'content_block_delta':
        return this.#extend(this.#blockAt(event.index), event.delta);
      case 'content_block_stop':
        for (const draft of this.#blocks) draft.stopped ||= draft.index === event.index;
        return;
      case 'message_delta':
        this.#stopReason = event.delta.stop_reason ?? this.#stopReason;
        this.#explanation = event.delta.stop_details?.explanation ?? this.#explanation;
        if (event.usage?.output_tokens) this.uncountedCharacters = 0;
        return this.#count(event.usage);
      case 'message_stop':
        this.complete = true;
    }
  }

  noteInput(json: string): void {
    this.uncountedCharacters += json.length;
    this.watchers.onInput?.(json);
  }

  /** For a format that gives a call's whole input at its end. */
  setInput(index: number, json: string): void {
    Object.assign(this.#blockAt(index), { inputJson: json, stopped: true });
  }

  finish(): Omit<ModelReply, 'usage'> {
    if (!this.complete) throw new BrokenStream('ended before it was complete');
    const stated = this.#stopReason ?? 'end_turn';
    const endedNormally = stated === 'end_turn' || stated === 'tool_use';
    const content = this.#blocks.map((draft) => finishedBlock(draft, draft.stopped || endedNormally));
    // Some endpoints say `end_turn` although they have called a tool.
    const stopReason = stated === 'end_turn' && content.some(isToolCall) ? 'tool_use' : stated;
    return { content, stopReason, explanation: this.#explanation };
  }

  /** Counts are totals so far, so a later one replaces an earlier one. */
  #count(usage: ReportedUsage | null | undefined): void {
    Object.assign(this.usage, Object.fromEntries(Object.entries(usage ?? {}).filter(([, n]) => n != null)));
  }

  #blockAt(index: number): DraftBlock {
    const draft = this.#blocks.findLast((candidate) => candidate.index === index);
    if (!draft) throw new BrokenStream('continued a block that had not begun');
    return draft;
  }

  #start(index: number, block: ReplyBlock): void {
    const draft = { index, block, inputJson: '', stopped: false };
    this.#blocks.push(draft);
    if (block.type === 'text' || block.type === 'thinking') {
      block[block.type] ??= '';
      this.#show(draft, block.type, block[block.type]);
    } else if (block.type === 'tool_use') {
      if (!block.name || typeof block.name !== 'string')
        throw new BrokenStream('held a tool call with no name');
      if (!block.id || typeof block.id !== 'string') block.id = `toolu_${newId()}`;
      this.#show(draft, 'tool', block.name);
    }
  }

  #extend(draft: DraftBlock, delta: BlockDelta): void {
    const { block } = draft;
    switch (delta.type) {
      case 'text_delta':
        append(block, 'text', delta.text);
        return this.#show(draft, 'text', delta.text);
      case 'thinking_delta':
        append(block, 'thinking', delta.thinking);
        return this.#show(draft, 'thinking', delta.thinking);
      case 'signature_delta':
        block.signature = delta.signature ?? '';
        return;
      case 'input_json_delta':
        draft.inputJson += delta.partial_json ?? '';
        return this.noteInput(delta.partial_json ?? '');
      case 'citations_delta':
        block.citations = [...(Array.isArray(block.citations) ? block.citations : []), delta.citation];
        return;
      case 'compaction_delta':
        return append(block, 'content', delta.content);
    }
  }

  #show(draft: DraftBlock, kind: ReplyDelta['kind'], text: unknown): void {
    if (typeof text !== 'string' || text === '') return;
    this.uncountedCharacters += text.length;
    this.watchers.onDelta?.({ index: this.#blocks.indexOf(draft), kind, text });
  }
}

function append(block: ReplyBlock, field: string, text: string | null | undefined): void {
  const before = block[field];
  block[field] = (typeof before === 'string' ? before : '') + (text ?? '');
}

function finishedBlock({ block, inputJson }: DraftBlock, whole: boolean): ReplyBlock {
  if (!block.type.endsWith('tool_use')) return block;
  // No fragments mean no arguments, or that the start event held them all; unless the call was cut before any.
  const json = inputJson.trim() === '' && whole ? JSON.stringify(block.input ?? {}) : inputJson;
  return { ...block, input: parseObject(json) ?? { [INVALID_INPUT]: json } };
}

function parseObject(json: string): object | undefined {
  try {
    const value: unknown = JSON.parse(json);
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
