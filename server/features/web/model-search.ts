// The API's own search tool, in a request of its own: the agent's history then holds an ordinary call and result.
import { z } from 'zod';
import { type ReplyBlock, textOf, type Usage } from '@/lib/protocol/content';
import { messageOf } from '@/lib/protocol/errors';
import { metered, question } from '@/server/model/ask-once';
import type { ModelMessage } from '@/server/model/model';
import { failFast } from '@/server/model/retries';
import { prompt } from '@/server/platform/prompts';
import type { Consultant } from '@/server/tools/consultant';
import { ToolFailure } from '@/server/tools/tool';
import type { Findings, Query, Search } from './search';

const LIMIT_MS = 120_000;
const MAX_SEARCHES = 3;
const MAX_PAUSES = 2;

const hit = z.object({ url: z.string(), title: z.string().catch(''), page_age: z.string().nullish() });
const resultBlock = z.object({
  type: z.literal('web_search_tool_result'),
  content: z.union([z.array(hit), z.object({ error_code: z.string() })]),
});
const citing = z.object({ citations: z.array(z.object({ url: z.string(), cited_text: z.string() })) });

export function modelSearch(consultant: Consultant): Search {
  return async (query, stop) => {
    const late = AbortSignal.timeout(LIMIT_MS);
    const blocks = await converse(consultant, query, AbortSignal.any([stop, late])).catch(
      (error: unknown) => {
        stop.throwIfAborted();
        const cause = late.aborted ? `It took over ${LIMIT_MS / 1000} seconds.` : messageOf(error);
        throw new ToolFailure(`The search failed. ${cause}`);
      },
    );
    return findingsIn(blocks);
  };
}

async function converse(consultant: Consultant, query: Query, signal: AbortSignal): Promise<ReplyBlock[]> {
  const model = consultant.model();
  const onUsage = (usage: Usage): void => consultant.record(metered(model, usage));
  const request = {
    ...question({ system: prompt('web/search-system'), text: query.text }),
    serverTools: [toolFor(query)],
  };
  const content: ReplyBlock[] = [];
  for (let pauses = 0; pauses <= MAX_PAUSES; pauses++) {
    const soFar: ModelMessage[] = content.length > 0 ? [{ role: 'assistant', content }] : [];
    const messages = [...request.messages, ...soFar];
    const reply = await model.reply({ ...request, messages }, { signal, onUsage, onRetry: failFast });
    if (reply.stopReason === 'refusal') throw new Error(reply.explanation ?? 'The model refused it.');
    content.push(...reply.content);
    if (reply.stopReason !== 'pause_turn') break;
  }
  return content;
}

/** The API takes one of the two lists, not both. Later versions of the tool also need code execution. */
function toolFor({ allowed, blocked }: Query): object {
  const filter =
    allowed.length > 0 ? { allowed_domains: allowed } : blocked.length > 0 && { blocked_domains: blocked };
  return { type: 'web_search_20250305', name: 'web_search', max_uses: MAX_SEARCHES, ...filter };
}

function findingsIn(blocks: ReplyBlock[]): Findings {
  const outcomes = blocks
    .flatMap((block) => resultBlock.safeParse(block).data ?? [])
    .map(({ content }) => content);
  const hits = outcomes.filter((outcome) => Array.isArray(outcome)).flat();
  const [error] = outcomes.flatMap((outcome) => ('error_code' in outcome ? outcome.error_code : []));
  if (outcomes.length === 0) throw new ToolFailure('The model endpoint ran no search.');
  if (hits.length === 0 && error) throw new ToolFailure(`The search failed: the API answered ${error}.`);

  // A result's own text is encrypted. Only what the model cites of it can be read.
  const citations = blocks.flatMap((block) => citing.safeParse(block).data?.citations ?? []);
  const results = hits.map(({ url, title, page_age }) => {
    const snippet = citations.find((citation) => citation.url === url)?.cited_text;
    return { url, title, snippet, date: page_age ?? undefined };
  });
  const lastResult = blocks.findLastIndex(({ type }) => type === 'web_search_tool_result');
  return {
    results: [...results.filter(({ snippet }) => snippet), ...results.filter(({ snippet }) => !snippet)],
    summary: textOf(blocks.slice(lastResult)).trim() || undefined,
  };
}
