import { buffer } from 'node:stream/consumers';
import type { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import { MAX_MESSAGE_BYTES } from '@/lib/protocol/sessions';
import { exceededLimit } from '@/server/platform/json-shape';
import { inPlainWords } from '@/server/platform/plain-issues';
import { Refusal } from '@/server/platform/refusal';

const MEGABYTE = 1024 * 1024;
export const MAX_JSON_BYTES = 10 * MEGABYTE;
const JSON_LIMITS = { depth: 64, values: 50_000 };
const ISSUES_SHOWN = 5;

/** Refuses at once a body that says it is too large, and any other as soon as it turns out to be. */
export function readBytes(request: Request, maxBytes: number): AsyncIterable<Uint8Array> {
  const tooLarge = (): Refusal => {
    const limit = Number((maxBytes / MEGABYTE).toPrecision(3));
    return new Refusal(413, 'too_large', `The request's body is over the limit of ${limit} MB.`);
  };
  if (Number(request.headers.get('content-length')) > maxBytes) throw tooLarge();

  return (async function* () {
    let received = 0;
    // Cancelling the stream would close the connection before the refusal is sent.
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      received += chunk.length;
      if (received > maxBytes) throw tooLarge();
      yield chunk;
    }
  })();
}

/** Ignores the content type, which `curl -d` gets wrong. No body reads as `{}`. */
export async function readJson(request: Request, maxBytes: number): Promise<unknown> {
  const text = decode(await buffer(readBytes(request, maxBytes)));
  if (text.trim() === '') return {};
  return parseJson(text);
}

export function parseJson(text: string): unknown {
  const limit = exceededLimit(text, JSON_LIMITS);
  if (limit === 'depth') {
    throw new Refusal(
      400,
      'too_deep',
      `The JSON body nests deeper than the limit of ${JSON_LIMITS.depth} levels.`,
    );
  }
  if (limit === 'values') {
    throw new Refusal(
      413,
      'too_large',
      `The JSON body holds more than the limit of ${JSON_LIMITS.values} values.`,
    );
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    // V8 quotes the text around the fault, which may be a password.
    const fault = messageOf(error).replace(/, (\.\.\.)?".*$/s, '');
    throw new Refusal(400, 'invalid_json', `The body is not valid JSON: ${fault}.`);
  }
}

function decode(bytes: Buffer): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal(400, 'invalid_json', 'The body is not valid UTF-8 text.');
  }
}

/** `whole` names the value where a problem is not in one of its fields. */
export function validate<Value>(schema: z.ZodType<Value>, value: unknown, whole: string): Value {
  const result = schema.safeParse(value, { error: inPlainWords });
  if (result.success) return result.data;
  const problems = result.error.issues
    .slice(0, ISSUES_SHOWN)
    .map((issue) => `${issue.path.join('.') || whole}: ${issue.message}`);
  throw new Refusal(400, 'invalid_request', problems.join('; '));
}

export function requireMessageSize(text: string): void {
  if (Buffer.byteLength(text) > MAX_MESSAGE_BYTES)
    throw new Refusal(413, 'too_large', 'A message can be at most 1 MB. Put longer text in a file.');
}
