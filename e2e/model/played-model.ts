import { EventEmitter, once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { fingerprint } from './fingerprint';
import { RequestPrinter } from './request-printer';
import {
  type Reply,
  reply,
  type ScriptedModel,
  type SeenRequest,
  startScriptedModel,
} from './scripted-model';

/** Text, then one `@Tool {json}` for each call, each at the start of a line. */
function parseReply(source: string): Reply {
  const [text = '', ...calls] = `\n${source}`.split(/\n@(?=[\w-]+\s+\{)/);
  let parsed = text.trim() === '' ? reply() : reply().say(text.trim());
  for (const call of calls) {
    const name = call.slice(0, call.search(/\s/));
    try {
      parsed = parsed.call(name, JSON.parse(call.slice(name.length)));
    } catch (error) {
      throw new Error(`The input of ${name} is not JSON, so nothing was sent. ${String(error)}`);
    }
  }
  if (parsed.parts.length === 0) throw new Error('The reply is empty, so nothing was sent.');
  return parsed;
}

/** A scripted model whose script is a person, who reads with `POST /next` and answers with `POST /reply`. */
export async function startPlayedModel(port: number): Promise<Pick<ScriptedModel, 'url' | 'close'>> {
  const imageFolder = mkdtempSync(join(tmpdir(), 'berth-model-'));
  const printer = new RequestPrinter(imageFolder);
  const waiting = new Map<SeenRequest, (answer: Reply) => void>();
  const arrivals = new EventEmitter();
  let shown: string | undefined;

  async function next(waitSeconds: number): Promise<string> {
    if (waiting.size === 0) {
      await once(arrivals, 'request', { signal: AbortSignal.timeout(waitSeconds * 1000) }).catch(() => {});
    }
    const refused = model
      .takeRejections()
      .map(({ invariant, message }) => `Refused (${invariant}): ${message}`);
    const [request] = waiting.keys();
    if (!request) return [...refused, 'No request is waiting.'].join('\n');
    shown = fingerprint(request.body);
    return [...refused, printer.print(request.body)].join('\n');
  }

  /** Matched by content, because Berth sends a request again if the player thinks for minutes. */
  function answer(played: Reply): void {
    const [request, send] = [...waiting].find(([{ body }]) => fingerprint(body) === shown) ?? [];
    if (!request || !send) throw new Error('No request that you have read is waiting. Run `next` first.');
    waiting.delete(request);
    send(played);
  }

  async function command(incoming: IncomingMessage): Promise<string> {
    const { pathname, searchParams } = new URL(incoming.url ?? '', model.url);
    const waitSeconds = Number(searchParams.get('wait') ?? 0);
    if (searchParams.has('all')) printer.forget();
    if (pathname === '/next') return next(waitSeconds);
    if (pathname !== '/reply') throw new Error(`There is no command ${pathname}.`);
    const played = parseReply(await readText(incoming));
    answer(played);
    return played.parts.some(({ kind }) => kind === 'call') ? next(waitSeconds) : 'Sent. That ends the turn.';
  }

  const model = await startScriptedModel({
    port,
    apiKey: null,
    control(incoming, response) {
      command(incoming).then(
        (output) => response.end(output),
        (error: Error) => response.writeHead(400).end(error.message),
      );
    },
  });
  model.otherwise(
    (request) =>
      new Promise((resolve) => {
        waiting.set(request, resolve);
        void request.closed.then(() => waiting.delete(request));
        arrivals.emit('request');
      }),
  );

  return {
    url: model.url,
    async close() {
      await model.close();
      rmSync(imageFolder, { recursive: true, force: true });
    },
  };
}
