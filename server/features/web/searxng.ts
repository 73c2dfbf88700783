import { fetch } from 'undici';
import { z } from 'zod';
import { dispatcherFor, type Network } from '@/server/model/dispatcher';
import { readUpTo, reasonOf } from '@/server/platform/fetch-over';
import { ToolFailure } from '@/server/tools/tool';
import type { Query, Search } from './search';

const LIMIT_MS = 30_000;
const MAX_BYTES = 5 * 1024 * 1024;

const ADVICE: Record<number, string> = {
  403: ' Its settings.yml must list json under search.formats.',
  429: ' Its limiter may take Berth for a bot.',
};

const optional = z.string().optional().catch(undefined);
const answer = z.object({
  results: z.array(z.object({ url: optional, title: optional, content: optional, publishedDate: optional })),
  unresponsive_engines: z.array(z.array(z.string())).catch([]),
});

/** An admin named this address, so unlike a model's it may be a private one. */
export function searxng(baseUrl: string, network: Network): Search {
  return async (query, signal) => {
    const parameters = new URLSearchParams({ q: spelled(query), format: 'json' });
    const { results, unresponsive_engines: down } = await ask(
      `${baseUrl}/search?${parameters.toString()}`,
      network,
      signal,
    );
    if (results.length === 0 && down.length > 0) {
      const engines = down.slice(0, 10).map((parts) => parts.join(': '));
      throw new ToolFailure(`SearXNG found nothing, and some engines failed (${engines.join('; ')}).`);
    }
    return {
      results: results.map(({ url = '', title = '', content, publishedDate }) => {
        return { url, title, snippet: content, date: publishedDate?.slice(0, 10) };
      }),
    };
  };
}

/** Rejects with a `ToolFailure` unless a SearXNG there answers in JSON. */
export async function trySearxng(baseUrl: string, network: Network, signal: AbortSignal): Promise<void> {
  await ask(`${baseUrl}/search?q=test&format=json`, network, signal);
}

function spelled({ text, allowed, blocked }: Query): string {
  // SearXNG reads `!word`, `:word` and `<3` as a choice of engine, language or timeout.
  const words = text.replace(/(?<=^|\s)[!:<]\S*/g, '"$&"');
  const only = allowed.map((domain) => `site:${domain}`).join(' OR ');
  return [words, only, ...blocked.map((domain) => `-site:${domain}`)].filter(Boolean).join(' ');
}

async function ask(url: string, network: Network, stop: AbortSignal): Promise<z.infer<typeof answer>> {
  const dispatcher = dispatcherFor(url, network);
  const late = AbortSignal.timeout(LIMIT_MS);
  try {
    const signal = AbortSignal.any([stop, late]);
    const { ok, status, body } = await fetch(url, { dispatcher, signal, redirect: 'manual' });
    if (!ok || !body)
      throw new ToolFailure(`SearXNG answered with the status ${status}.${ADVICE[status] ?? ''}`);
    return answer.parse(JSON.parse((await readUpTo(body, MAX_BYTES)).bytes.toString()));
  } catch (error) {
    stop.throwIfAborted();
    if (error instanceof ToolFailure) throw error;
    if (error instanceof SyntaxError || error instanceof z.ZodError) {
      throw new ToolFailure("The answer at SearXNG's address was not a list of results in JSON.");
    }
    const cause = late.aborted ? 'no answer in time' : reasonOf(error);
    throw new ToolFailure(`SearXNG could not be reached (${cause}).`);
  } finally {
    await dispatcher.destroy();
  }
}
