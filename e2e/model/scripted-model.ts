import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { draftKind } from '@/lib/protocol/chores';
import { prompt } from '@/server/platform/prompts';
import { checkRequest, type Rejection } from './check-request';
import type { Profile } from './invariants/invariant';
import { PromptCache } from './prompt-cache';
import { mergedMessages, requestBody } from './request-body';
import { type Answer, httpError, type Step } from './script';
import { type SeenRequest, seeRequest, textIn } from './seen-request';
import { sendError, sendRecording, sendReply } from './send-answer';

export * from './script';
export type { SeenRequest } from './seen-request';

const SCRIPTED_KEY = 'dummy-key';

export interface ScriptedModelOptions {
  /** `compatible` refuses all that is new in the API, and sends no signatures and hardly any usage. */
  profile?: Profile;
  /** Default `SCRIPTED_KEY`. Null makes an endpoint that needs none. */
  apiKey?: string | null;
  contextTokens?: number;
  maxOutputTokens?: number;
  port?: number;
  /** Serves the paths outside `/v1`. */
  control?: RequestListener;
}

/** These come at times of their own, so they are kept apart from the scripts and from `requests`. */
const CHORES = ['title', 'status', ...draftKind.options] as const;
type ChoreName = (typeof CHORES)[number];

export interface ScriptedModel {
  /** For `ANTHROPIC_BASE_URL`. */
  readonly url: string;
  readonly apiKey: string;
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
  requestsFor(marker: string): SeenRequest[];
  /** Returns and forgets the rejections so far, for a test that expects some. */
  takeRejections(): Rejection[];
  /** Throws if a request was rejected or had no script since the last call. */
  assertClean(): void;
  close(): Promise<void>;
}

/** A Messages API server on a loopback port, which answers from scripts and refuses what the API refuses. */
export async function startScriptedModel(options: ScriptedModelOptions = {}): Promise<ScriptedModel> {
  const { profile = 'anthropic', apiKey = SCRIPTED_KEY, contextTokens, maxOutputTokens } = options;
  const scripts = new Map<string, Step[]>();
  const requests: SeenRequest[] = [];
  const rejections: Rejection[] = [];
  const recordings = new Set<string>();
  const pausedOpenings = new Set<string>();
  const cache = new PromptCache();
  const chores = new Map<ChoreName, Step>();
  let fallback: Step | undefined;

  function reject(response: ServerResponse, rejection: Rejection): void {
    rejections.push(rejection);
    if (response.headersSent) response.destroy();
    else sendError(response, rejection);
  }

  function nextStep(opening: string): Step | undefined {
    const matches = [...scripts].filter(([marker]) => opening.includes(marker));
    const [best] = matches.sort(([a], [b]) => b.length - a.length);
    return best?.[1].shift() ?? fallback;
  }

  function knowsSignature(signature: string): boolean {
    return signature !== '' && [...recordings].some((sse) => sse.includes(`"${signature}"`));
  }

  async function send(response: ServerResponse, answer: Answer, request: SeenRequest): Promise<void> {
    if (answer.kind === 'http-error') return sendError(response, answer);
    const pauses =
      answer.kind === 'reply'
        ? answer.manner.stopReason === 'pause_turn'
        : answer.sse.includes('"pause_turn"');
    if (pauses) pausedOpenings.add(request.opening);
    else if (request.body.messages.at(-1)?.role !== 'assistant') pausedOpenings.delete(request.opening);
    if (answer.kind === 'reply') return sendReply(response, answer, request, profile);
    recordings.add(answer.sse);
    return sendRecording(response, answer);
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url, headers } = incoming;
    if (options.control && !url?.startsWith('/v1/')) return options.control(incoming, response);
    const closed = new Promise<void>((resolve) => response.once('close', resolve));
    if (method !== 'POST' || url?.split('?')[0] !== '/v1/messages') {
      return reject(response, {
        invariant: 'known-route',
        status: 404,
        message: `No route ${method} ${url}`,
      });
    }
    const raw = await json(incoming).catch(() => undefined);
    // A client that was stopped while it sent the body has asked for nothing.
    if (!incoming.complete) return;

    const { data: body } = requestBody.safeParse(raw);
    const paused = body && pausedOpenings.has(textIn(mergedMessages(body)[0]?.content));
    const limits = { apiKey: apiKey ?? undefined, contextTokens, maxOutputTokens };
    const rejection = checkRequest(raw, { ...limits, profile, headers, knowsSignature, paused });
    if (rejection) return reject(response, rejection);
    if (!body?.stream) throw new Error('The scripted model only streams.');

    const request = seeRequest({ headers, body, closed, usage: cache.bill(body) });
    const chore = CHORES.find((name) => prompt(`chores/${name}`) === request.system);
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
    url: `http://127.0.0.1:${address.port}`,
    apiKey: apiKey ?? '',
    requests,
    script(first: string | Step[], rest: Step[] = []) {
      const [marker, steps] = typeof first === 'string' ? [first, rest] : ['', first];
      scripts.set(marker, [...(scripts.get(marker) ?? []), ...steps]);
    },
    otherwise: (step) => void (fallback = step),
    chore: (name, step) => void chores.set(name, step),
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
