import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { draftKind } from '@/lib/protocol/chores';
import type { ModelApi } from '@/lib/protocol/models';
import { prompt } from '@/server/platform/prompts';
import { admitRequest, checkKey, factsOf, type Host, type Lack, truncated } from './admit-request';
import type { Refusal, Rejection } from './invariants/invariant';
import { type InputUsage, PromptCache } from './prompt-cache';
import { CLOUD, type Provider, type ProviderName, PROVIDERS, refusalFor, type Served } from './providers';
import { mergedMessages, type RequestBody, requestBody } from './request-body';
import { type Answer, type HttpError, httpError, Reply, type Step } from './script';
import { type SeenRequest, seeRequest, textIn } from './seen-request';
import { sendJson, sendRecording, sendReply, startStream } from './send-answer';
import { promptTokens } from './tokens';
import { objectIn } from './wire/wire';

export * from './script';
export { type ProviderName, PROVIDERS } from './providers';
export { AWS_KEYS } from './wire/aws';
export type { SeenRequest } from './seen-request';

const SCRIPTED_KEY = 'dummy-key';

export interface ScriptedModelOptions {
  /** Default: `profile`, or else `anthropic`. */
  provider?: ProviderName;
  /** `compatible` refuses all that is new in the API, and sends no signatures and hardly any usage. */
  profile?: 'anthropic' | 'compatible';
  /** Default `SCRIPTED_KEY`, or none for Ollama and llama.cpp. Null makes an endpoint that needs none. */
  apiKey?: string | null;
  /** The name that it serves, in place of the provider's usual one. */
  model?: string;
  contextTokens?: number;
  maxOutputTokens?: number;
  /** Makes a text-only model. */
  images?: Lack;
  /** Makes a model without tools. Where they are ignored, the calls of a script are left out. */
  tools?: Lack;
  /** False puts it behind a gateway that passes on no list of models and no window. */
  tells?: boolean;
  port?: number;
  /** Serves the paths outside `/v1`. */
  control?: RequestListener;
}

/** These come at times of their own, so they are kept apart from the scripts and from `requests`. */
const CHORES = ['title', 'status', ...draftKind.options] as const;
type ChoreName = (typeof CHORES)[number];

export interface ScriptedModel {
  readonly provider: ProviderName;
  readonly api: ModelApi;
  /** The base URL, as the provider's docs end it. */
  readonly url: string;
  readonly apiKey: string;
  /** A name that it serves. */
  readonly model: string;
  readonly contextTokens: number;
  /** What Bedrock and Vertex want. */
  readonly region?: string;
  readonly project?: string;
  /** The opaque state that its replies have held, oldest first. */
  readonly signatures: string[];
  /** Every request that passed the checks, oldest first. */
  readonly requests: SeenRequest[];
  /**
   * Queues one step per request for the conversation whose first user message holds the marker. The longest
   * marker wins. Without a marker, the steps serve conversations that match no other script.
   */
  script(steps: Step[]): void;
  script(marker: string, steps: Step[]): void;
  /** Answers every request for which no step is queued. With nothing, they are refused again. */
  otherwise(step?: Step): void;
  /** Answers a chore of the small model. One with no answer is refused, which Berth must bear, and is no rejection. */
  chore(name: ChoreName, step: Step): void;
  /** As when a server is started again with a smaller window. */
  shrink(contextTokens: number): void;
  requestsFor(marker: string): SeenRequest[];
  /** Returns and forgets the rejections so far, for a test that expects some. */
  takeRejections(): Rejection[];
  /** Throws if a request was rejected or had no script since the last call. */
  assertClean(): void;
  close(): Promise<void>;
}

/** A provider's API on a loopback port, which answers from scripts and refuses what that provider refuses. */
export async function startScriptedModel(options: ScriptedModelOptions = {}): Promise<ScriptedModel> {
  const { provider: name = options.profile ?? 'anthropic', tells = true } = options;
  const provider: Provider = PROVIDERS[name];
  const { wire } = provider;
  const { apiKey = provider.needsNoKey ? null : SCRIPTED_KEY, maxOutputTokens, tools } = options;
  const { images = provider.takesImages === false ? 'refused' : undefined } = options;
  let { contextTokens } = options;
  const served: Served = {
    model: options.model ?? provider.model,
    contextTokens: contextTokens ?? provider.contextTokens,
    maxOutputTokens: maxOutputTokens ?? provider.maxOutputTokens,
    takesImages: !images,
    takesTools: !tools,
    loaded: false,
  };
  const signatures: string[] = [];
  const scripts = new Map<string, Step[]>();
  const requests: SeenRequest[] = [];
  const rejections: Rejection[] = [];
  const recordings = new Set<string>();
  const pausedOpenings = new Set<string>();
  const cache = new PromptCache();
  const chores = new Map<ChoreName, Step>();
  let fallback: Step | undefined;

  function refuse(response: ServerResponse, refusal: Refusal, headers?: HttpError['headers']): void {
    if (refusal.status !== 200)
      return sendJson(response, refusal.status, provider.errorBody(refusal), headers);
    const body = { model: served.model, max_tokens: 0, system: [], tools: [], messages: [] };
    const encoder = wire.encoder({ raw: {}, body, usage: bill(body), seal });
    startStream(response);
    response.end([...encoder.start(), ...encoder.fail(refusal)].join(''));
  }

  function reject(response: ServerResponse, rejection: Rejection): void {
    rejections.push(rejection);
    if (response.headersSent) response.destroy();
    else refuse(response, rejection);
  }

  function bill(body: RequestBody): InputUsage {
    if (provider.cache === 'marks') return cache.bill(body);
    if (provider.cache !== 'none') return cache.billUnmarked(body);
    return {
      input_tokens: Math.min(promptTokens(body), served.contextTokens),
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: 0,
    };
  }

  function seal(signature = randomBytes(24).toString('base64')): string {
    signatures.push(signature);
    return signature;
  }

  function nextStep(opening: string): Step | undefined {
    const matches = [...scripts].filter(([marker]) => opening.includes(marker));
    const [best] = matches.sort(([a], [b]) => b.length - a.length);
    return best?.[1].shift() ?? fallback;
  }

  function knowsSignature(signature: string): boolean {
    const recorded = (sse: string): boolean => sse.includes(`"${signature}"`);
    return signature !== '' && (signatures.includes(signature) || [...recordings].some(recorded));
  }

  function sendError(response: ServerResponse, error: HttpError): void {
    const { status, message, errorCode, headers, body } = error;
    if (body) return sendJson(response, status, body, headers);
    const cause = status === 402 ? 'credit' : status === 429 && 'rate';
    const own = message === undefined && cause && refusalFor(provider, cause, factsOf(served));
    refuse(response, own || { status, message: message ?? '', errorCode }, headers);
  }

  async function send(response: ServerResponse, answer: Answer, request: SeenRequest): Promise<void> {
    if (answer.kind === 'http-error') return sendError(response, answer);
    const pauses =
      answer.kind === 'reply'
        ? answer.manner.stopReason === 'pause_turn'
        : answer.sse.includes('"pause_turn"');
    if (pauses) pausedOpenings.add(request.opening);
    else if (request.body.messages.at(-1)?.role !== 'assistant') pausedOpenings.delete(request.opening);
    startStream(response, wire.contentType);
    if (answer.kind === 'recording') {
      recordings.add(answer.sse);
      return sendRecording(response, answer);
    }
    const parts = answer.parts.filter(({ kind }) => kind !== 'call' || tools !== 'ignored');
    return sendReply(
      response,
      new Reply(parts, answer.manner),
      wire.encoder({ ...request, seal }),
      request.closed,
    );
  }

  /** A client may try any provider's list or window route, so a miss is no rejection. */
  function tell(host: Host, incoming: IncomingMessage, bytes: Buffer, response: ServerResponse): void {
    const told = tells && provider.tells?.(served)[`${incoming.method} ${incoming.url?.split('?')[0]}`];
    const refusal = told ? checkKey(host, incoming, bytes) : { status: 404, message: 'Not Found' };
    if (refusal) refuse(response, refusal);
    else sendJson(response, 200, told || {});
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url, headers } = incoming;
    if (options.control && !url?.startsWith('/v1/')) return options.control(incoming, response);
    const closed = new Promise<void>((resolve) => response.once('close', resolve));
    const bytes = await buffer(incoming).catch(() => undefined);
    // A client that was stopped while it sent the body has asked for nothing.
    if (!bytes || !incoming.complete) return;
    const raw = objectIn(bytes.toString());

    const asMessages =
      pausedOpenings.size > 0 && requestBody.pick({ messages: true }).loose().safeParse(raw).data;
    const paused = asMessages ? pausedOpenings.has(textIn(mergedMessages(asMessages)[0]?.content)) : false;
    const endpoint = { apiKey: apiKey ?? undefined, contextTokens, maxOutputTokens, knowsSignature, paused };
    const host = { provider, served, images, tools, endpoint };
    // With no prompt, it only loads the model.
    if (url === '/api/generate') served.loaded = true;
    if (method === 'GET' || /\/api\/(show|generate)$/.test(url ?? ''))
      return tell(host, incoming, bytes, response);

    const body = admitRequest(host, incoming, bytes, raw);
    if ('invariant' in body) return reject(response, body);
    if (!body.stream) throw new Error('The scripted model only streams.');
    served.loaded = true;

    const read = provider.truncates ? truncated(body, served.contextTokens) : body;
    const dropped = body.messages.length - read.messages.length;
    const request = seeRequest({ headers, raw, body, dropped, closed, usage: bill(read) });
    const chore = CHORES.find((kind) => prompt(`chores/${kind}`) === request.system);
    if (!chore) requests.push(request);
    const step = chore ? (chores.get(chore) ?? httpError(400)) : nextStep(request.opening);
    if (!step) {
      const message = `No step for request ${request.step + 1} of "…${request.opening.slice(-120)}"`;
      return reject(response, { invariant: 'scripted', status: 400, message });
    }
    await send(response, typeof step === 'function' ? await step(request) : step, request);
  }

  const server = createServer((incoming, response) => {
    serve(incoming, response).catch((error: unknown) => {
      reject(response, { invariant: 'script-runs', status: 400, message: String(error) });
    });
  });
  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening');
  const address = server.address();
  if (address === null || typeof address === 'string') throw new Error('The scripted model has no port.');

  return {
    provider: name,
    api: wire.api,
    url: `http://127.0.0.1:${address.port}${provider.base}`,
    apiKey: apiKey ?? '',
    model: served.model,
    contextTokens: served.contextTokens,
    region: wire.api === 'bedrock' || wire.api === 'vertex' ? CLOUD.region[wire.api] : undefined,
    project: wire.api === 'vertex' ? CLOUD.project : undefined,
    signatures,
    requests,
    script(first: string | Step[], rest: Step[] = []) {
      const [marker, steps] = typeof first === 'string' ? [first, rest] : ['', first];
      scripts.set(marker, [...(scripts.get(marker) ?? []), ...steps]);
    },
    otherwise: (step) => void (fallback = step),
    chore: (name, step) => void chores.set(name, step),
    shrink: (tokens) => void (served.contextTokens = contextTokens = tokens),
    requestsFor: (marker) => requests.filter(({ opening }) => opening.includes(marker)),
    takeRejections: () => rejections.splice(0),
    assertClean() {
      const lines = rejections.splice(0).map(({ invariant, message }) => `- ${invariant}: ${message}`);
      if (lines.length > 0) throw new Error(`The scripted model refused requests:\n${lines.join('\n')}`);
    },
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
