// A model that answers at once. It parses nothing while a session runs, since that would take a core from the harness.
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { type Provider, type ProviderName, PROVIDERS } from '@/e2e/model/providers';
import { TASK, type ToolCall } from './workload';

export const MODEL = PROVIDERS.anthropic.model;
const SIGNATURE = 'c2lnbmVk';

/** A request that has tools, and so is a step and not a chore. */
export interface Exchange {
  body: Buffer;
  /** Also of a body that was not kept. */
  bytes: number;
  /** When its last byte came, and when the reply's last byte left. */
  askedAt: number;
  answeredAt: number;
}

export interface Conversation {
  steps: Exchange[];
  chores: Buffer[];
  /** Resolves at the request that holds the last result. The model answers it once `finish` is called. */
  lastAsked: Promise<void>;
  finish(): void;
}

export interface Script {
  /** Text that only this conversation's requests hold. */
  marker: string;
  calls: ToolCall[];
  delayMs?: number;
  /** By default every request is kept. */
  keepBodies?: boolean;
}

export interface TimedModel {
  url: string;
  play(script: Script): Conversation;
  close(): void;
}

type Playing = Conversation & { script: Script; reachEnd(): void; finished: Promise<void> };

function streamOf({ wire, model }: Provider, call: ToolCall | undefined, inputTokens: number): Buffer {
  const encoder = wire.encoder({
    raw: { stream_options: { include_usage: true } },
    body: { model, max_tokens: 0, system: [], tools: [], messages: [] },
    usage: { input_tokens: inputTokens, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 },
    seal: () => SIGNATURE,
  });
  const text = call ? JSON.stringify(call.input) : 'Done.';
  const start = encoder.start();
  const {
    open = [],
    deltas,
    close = [],
  } = encoder.block(call ? { kind: 'call', name: call.name, json: text } : { kind: 'text', text }, [text]);
  const end = encoder.end({ stopReason: call ? 'tool_use' : 'end_turn' }, 20);
  return Buffer.concat([...start, ...open, ...deltas, ...close, ...end].map((frame) => Buffer.from(frame)));
}

export async function startTimedModel(name: ProviderName = 'anthropic'): Promise<TimedModel> {
  const provider: Provider = PROVIDERS[name];
  const { base, wire } = provider;
  const schemaField = /^(openai|gemini)/.test(wire.api) ? '"parameters"' : '"input_schema"';
  const playing: Playing[] = [];

  const playingIn = (text: Buffer): Playing | undefined =>
    playing.findLast(({ script }) => text.includes(script.marker));

  function answer(body: Buffer, askedAt: number, response: ServerResponse): void {
    // Searching the whole request for each of a hundred markers would take as long as the step that is measured.
    const task = Math.max(0, body.indexOf(TASK));
    const conversation = playingIn(body.subarray(task, task + 2 * TASK.length)) ?? playingIn(body);
    const send = (call?: ToolCall): void => {
      response.writeHead(200, { 'content-type': wire.contentType ?? 'text/event-stream' });
      response.end(streamOf(provider, call, Math.ceil(body.length / 4)));
    };
    if (!conversation || !body.includes(schemaField)) {
      (conversation ?? playing.at(-1))?.chores.push(body);
      return send();
    }
    const { calls, delayMs, keepBodies = true } = conversation.script;
    const call = calls[conversation.steps.length];
    const kept = keepBodies || !call ? body : Buffer.alloc(0);
    const exchange = { body: kept, bytes: body.length, askedAt, answeredAt: Number.NaN };
    conversation.steps.push(exchange);
    const reply = (): void => {
      send(call);
      exchange.answeredAt = performance.now();
    };
    if (!call) {
      conversation.reachEnd();
      void conversation.finished.then(reply);
    } else if (delayMs) setTimeout(reply, delayMs);
    else reply();
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', () => {
      const askedAt = performance.now();
      if (wire.route.test(request.url?.split('?')[0]?.slice(base.length) ?? ''))
        answer(Buffer.concat(chunks), askedAt, response);
      else response.writeHead(404).end();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = server.address();
  if (address === null || typeof address === 'string') throw new Error('The model has no port.');

  return {
    url: `http://127.0.0.1:${address.port}${base}`,
    play(script) {
      let [reachEnd, finish] = [(): void => {}, (): void => {}];
      const lastAsked = new Promise<void>((resolve) => (reachEnd = resolve));
      const finished = new Promise<void>((resolve) => (finish = resolve));
      const conversation: Playing = { script, steps: [], chores: [], lastAsked, reachEnd, finished, finish };
      playing.push(conversation);
      return conversation;
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

/** From the model's last byte to the next request's last byte. */
export function turnaroundsOf({ steps }: Conversation): number[] {
  return steps.slice(1).map(({ askedAt }, index) => askedAt - (steps[index]?.answeredAt ?? Number.NaN));
}
