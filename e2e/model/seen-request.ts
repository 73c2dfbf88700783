import type { IncomingHttpHeaders } from 'node:http';
import type { InputUsage } from './prompt-cache';
import { allBlocks, type Block, mergedMessages, type RequestBody, resultContent } from './request-body';

/** A request that passed every check, with what tests most often ask of it. */
export interface SeenRequest {
  headers: IncomingHttpHeaders;
  /** The JSON as it came. */
  raw: unknown;
  /** As a Messages request, whatever the wire format. `max_tokens` is 0 where none was set. */
  body: RequestBody;
  /** How many of the oldest messages the provider left out in silence. */
  dropped: number;
  system: string;
  /** The text of the first user message, where a script's marker is looked for. */
  opening: string;
  /** The text of the last message, reminders included and tool results left out. */
  text: string;
  /** The tool results in the last message. */
  results: { id: string; text: string; isError: boolean }[];
  /** How many replies the history holds. */
  step: number;
  usage: InputUsage;
  /** Resolves when the response has ended or the client has hung up. */
  closed: Promise<void>;
}

export function textIn(blocks: readonly Block[] = []): string {
  return blocks.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
}

export function seeRequest(
  request: Pick<SeenRequest, 'headers' | 'raw' | 'body' | 'dropped' | 'usage' | 'closed'>,
): SeenRequest {
  const messages = mergedMessages(request.body);
  const last = messages.at(-1)?.content ?? [];
  return {
    ...request,
    system: textIn(request.body.system),
    opening: textIn(messages[0]?.content),
    text: textIn(last),
    results: last.flatMap((block) =>
      block.type === 'tool_result'
        ? [{ id: block.tool_use_id, text: textIn(resultContent(block)), isError: block.is_error ?? false }]
        : [],
    ),
    step: messages.filter(({ role }) => role === 'assistant').length,
  };
}

/** The whole request, as it was sent. */
export const sent = ({ raw }: SeenRequest): string => JSON.stringify(raw);

/** From the whole history, also from inside results. */
export function blocksOf({ body }: SeenRequest, type: Block['type']): Block[] {
  return allBlocks(body).flatMap(({ block }) => (block.type === type ? [block] : []));
}

export function resultsOf({ body }: SeenRequest): string[] {
  return allBlocks(body).flatMap(({ block }) =>
    block.type === 'tool_result' ? [textIn(resultContent(block))] : [],
  );
}

export function thoughtsOf({ body }: SeenRequest): string[] {
  return allBlocks(body).flatMap(({ block }) => (block.type === 'thinking' ? [block.thinking] : []));
}
