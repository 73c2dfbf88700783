// A history as the AI SDK's prompt. Blocks that only the Messages API knows are left out.
import type {
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3Prompt,
  LanguageModelV3TextPart,
  LanguageModelV3ToolResultPart,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import { z } from 'zod';
import { type InputBlock, isText, isThinking, isToolCall, type ReplyBlock } from '@/lib/protocol/content';
import type { ModelProfile } from '@/lib/protocol/models';
import type { ModelMessage, ModelRequest, ToolResultBlock } from '@/server/model/model';
import { BRIDGE, callIdFor, callNameFor } from './fit';

export type AssistantMessage = Extract<LanguageModelV3Message, { role: 'assistant' }>;

export interface Dialect {
  /** Whether a tool's result can hold an image. Otherwise the image follows, as if from the user. */
  imagesInResults: boolean;
  /** Makes of a reply what this API wants back. */
  reply(message: AssistantMessage): AssistantMessage;
}

const opaqueState = z.record(z.string(), z.record(z.string(), z.json())).optional().catch(undefined);

/** A history's messages are never changed in place, and a profile's parts that count here seldom are. */
const spelt = new WeakMap<
  ModelMessage,
  { dialect: Dialect; key: string; messages: LanguageModelV3Message[] }
>();

export function promptOf(
  { system, messages }: ModelRequest,
  profile: ModelProfile,
  dialect: Dialect,
): LanguageModelV3Prompt {
  const key = `${profile.thinkingBack} ${profile.callIds} ${profile.afterResults}`;
  const prompt: LanguageModelV3Prompt = system.trim() === '' ? [] : [{ role: 'system', content: system }];
  for (const [place, message] of messages.entries()) {
    let known = spelt.get(message);
    if (known?.dialect !== dialect || known.key !== key) {
      const converted =
        message.role === 'assistant'
          ? [
              dialect.reply({
                role: 'assistant',
                content: message.content.flatMap((block) => replyParts(block, profile)),
              }),
            ]
          : userMessages(message.content, messages[place - 1]?.content ?? [], profile, dialect);
      known = { dialect, key, messages: converted.filter(({ content }) => content.length > 0) };
      spelt.set(message, known);
    }
    prompt.push(...known.messages);
  }
  return prompt;
}

function replyParts(block: ReplyBlock, profile: ModelProfile): AssistantMessage['content'] {
  const goesBack = profile.thinkingBack !== 'never';
  const providerOptions: SharedV3ProviderOptions | undefined = goesBack
    ? opaqueState.parse(block.opaque)
    : undefined;
  if (isText(block)) return [{ type: 'text', text: block.text, providerOptions }];
  if (isThinking(block))
    return goesBack ? [{ type: 'reasoning', text: block.thinking, providerOptions }] : [];
  if (!isToolCall(block)) return [];
  const { id, name, input } = block;
  return [
    {
      type: 'tool-call',
      toolCallId: callIdFor(id, profile),
      toolName: callNameFor(name),
      input,
      providerOptions,
    },
  ];
}

function userMessages(
  content: (InputBlock | ToolResultBlock)[],
  reply: readonly ReplyBlock[],
  profile: ModelProfile,
  { imagesInResults }: Dialect,
): LanguageModelV3Message[] {
  const results = content.filter((block) => block.type === 'tool_result');
  const nameOf = ({ tool_use_id }: ToolResultBlock): string =>
    reply.filter(isToolCall).find(({ id }) => id === tool_use_id)?.name ?? 'tool';
  const moved = (imagesInResults ? [] : results).flatMap((result): InputBlock[] => {
    const images = result.content.filter((block) => block.type === 'image');
    return images.length > 0
      ? [{ type: 'text', text: `This came with the result of ${nameOf(result)}:` }, ...images]
      : [];
  });
  const said = userParts([...moved, ...content.filter((block) => block.type !== 'tool_result')]);
  const bridged = profile.afterResults === 'bridged' && results.length > 0 && said.length > 0;
  return [
    {
      role: 'tool',
      content: results.map((result) => ({
        type: 'tool-result',
        toolCallId: callIdFor(result.tool_use_id, profile),
        toolName: callNameFor(nameOf(result)),
        output: outputOf(result, imagesInResults),
      })),
    },
    { role: 'assistant', content: bridged ? [{ type: 'text', text: BRIDGE }] : [] },
    { role: 'user', content: said },
  ];
}

/** Text alone goes as one string, which every chat template takes. */
function userParts(blocks: InputBlock[]): (LanguageModelV3TextPart | LanguageModelV3FilePart)[] {
  if (blocks.length > 1 && blocks.every(isText))
    return [{ type: 'text', text: blocks.map(({ text }) => text).join('\n\n') }];
  return blocks.map((block) =>
    block.type === 'text'
      ? { type: 'text', text: block.text }
      : { type: 'file', mediaType: block.source.media_type, data: block.source.data },
  );
}

function outputOf(
  { content, is_error }: ToolResultBlock,
  withImages: boolean,
): LanguageModelV3ToolResultPart['output'] {
  const images = content.filter((block) => block.type === 'image');
  const lines = [
    ...content.filter(isText).map(({ text }) => text),
    ...images.map(() => '[An image comes with this.]'),
  ];
  // These formats have no flag for a call that failed.
  const text = (is_error ? 'Error: ' : '') + lines.join('\n');
  if (!withImages || images.length === 0) return { type: 'text', value: text };
  const parts = images.map(({ source }) => ({
    type: 'image-data' as const,
    mediaType: source.media_type,
    data: source.data,
  }));
  // One text, since older models take each as a result of its own.
  return { type: 'content', value: [{ type: 'text', text }, ...parts] };
}
