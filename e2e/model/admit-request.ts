// The checks that every provider makes, each in its own words: the path, the key, the model and the model's limits.
import type { IncomingMessage } from 'node:http';
import { z } from 'zod';
import type { Endpoint, Rejection } from './invariants/invariant';
import {
  breaksGrammar,
  type Cause,
  CLOUD,
  type Facts,
  type Provider,
  refusalFor,
  type Served,
} from './providers';
import { allBlocks, type Block, type RequestBody, resultContent } from './request-body';
import { promptTokens } from './tokens';
import { signatureFault } from './wire/aws';

/** What a server does with what its model cannot take. */
export type Lack = 'refused' | 'ignored';

export interface Host {
  provider: Provider;
  served: Served;
  images?: Lack;
  tools?: Lack;
  endpoint: Endpoint;
}

const INVARIANTS: Partial<Record<Cause, string>> = {
  key: 'right-key',
  model: 'known-model',
  project: 'known-project',
  region: 'served-in-region',
  output: 'max-tokens-within-limit',
  overflow: 'prompt-fits-window',
  image: 'model-takes-images',
  tools: 'model-takes-tools',
  schema: 'schemas-make-a-grammar',
};

export const factsOf = (served: Served, more: Partial<Facts> = {}): Facts => ({
  ...served,
  prompt: 0,
  output: 0,
  region: '',
  ...more,
});

function firstRefused(provider: Provider, facts: Facts, broken: [Cause, boolean][]): Rejection | undefined {
  const [rejection] = broken.flatMap(([cause, is]) => {
    const refusal = is && refusalFor(provider, cause, facts);
    return refusal ? [{ invariant: INVARIANTS[cause] ?? cause, ...refusal }] : [];
  });
  return rejection;
}

export function checkKey(
  { provider, served, endpoint: { apiKey } }: Host,
  incoming: IncomingMessage,
  bytes: Buffer,
): Rejection | undefined {
  const { headers } = incoming;
  if (provider.wire.api === 'bedrock' && headers.authorization?.startsWith('AWS4-')) {
    const message = signatureFault(incoming, bytes, CLOUD.region.bedrock);
    return message === undefined ? undefined : { invariant: 'right-signature', status: 403, message };
  }
  const { keyHeaders = ['authorization'] } = provider;
  const sent = keyHeaders.some(
    (name) => headers[name] === (name === 'authorization' ? `Bearer ${apiKey}` : apiKey),
  );
  return firstRefused(provider, factsOf(served), [['key', apiKey !== undefined && !sent]]);
}

function withoutImages(blocks: Block[]): Block[] {
  return blocks.flatMap((block): Block[] => {
    if (block.type !== 'tool_result') return block.type === 'image' ? [] : [block];
    return [{ ...block, content: resultContent(block).filter(({ type }) => type !== 'image') }];
  });
}

/** The request as the model would read it, or why it is refused. */
export function admitRequest(
  host: Host,
  incoming: IncomingMessage,
  bytes: Buffer,
  raw: unknown,
): RequestBody | Rejection {
  const { provider, served, images, tools } = host;
  const { base, wire, serves, reservesOutput } = provider;
  const path = incoming.url?.split('?')[0] ?? '';
  const route =
    incoming.method === 'POST' &&
    path.startsWith(base) &&
    wire.route.exec(decodeURIComponent(path.slice(base.length)));
  if (!route) {
    const refusal = refusalFor(provider, 'path', factsOf(served));
    return {
      invariant: 'known-route',
      status: 404,
      message: `No route ${incoming.method} ${incoming.url}`,
      ...refusal,
    };
  }

  const {
    model = z.object({ model: z.string() }).safeParse(raw).data?.model ?? '',
    project,
    region = '',
  } = route.groups ?? {};
  const misdirected =
    checkKey(host, incoming, bytes) ??
    firstRefused(provider, factsOf(served, { model, region }), [
      ['project', project !== CLOUD.project],
      ['region', ![CLOUD.region.vertex, 'global'].includes(region)],
      ['model', model !== served.model && !serves?.test(model)],
    ]);
  if (misdirected) return misdirected;

  const body = wire.read(raw, { ...host.endpoint, headers: incoming.headers, model });
  if ('invariant' in body) return body;
  if (tools === 'ignored') body.tools = [];
  if (images === 'ignored')
    for (const message of body.messages) message.content = withoutImages(message.content);

  const [prompt, output] = [provider.says.overflow ? promptTokens(body) : 0, body.max_tokens];
  const unfit = firstRefused(provider, factsOf(served, { model, prompt, output }), [
    ['tools', tools === 'refused' && body.tools.length > 0],
    ['schema', breaksGrammar(body)],
    ['image', images === 'refused' && allBlocks(body).some(({ block }) => block.type === 'image')],
    ['output', output > served.maxOutputTokens],
    ['overflow', prompt + (reservesOutput ? output : 0) > served.contextTokens],
  ]);
  return unfit ?? body;
}

/** As Ollama does it: the oldest messages go first, and the last always stays. */
export function truncated(body: RequestBody, contextTokens: number): RequestBody {
  const messages = [...body.messages];
  while (messages.length > 1 && promptTokens({ ...body, messages }) > contextTokens) messages.shift();
  return { ...body, messages };
}
