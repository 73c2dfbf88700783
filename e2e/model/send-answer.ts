import type { ServerResponse } from 'node:http';
import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Recording, Reply } from './script';
import { countTokens } from './tokens';
import { statusOfType } from './wire/messages';
import type { BlockPart, Encoder, Frame } from './wire/wire';

export function sendJson(
  response: ServerResponse,
  status: number,
  body: object | string,
  headers: Record<string, string> = {},
): void {
  const isText = typeof body === 'string';
  response.writeHead(status, { 'content-type': isText ? 'text/html' : 'application/json', ...headers });
  response.end(isText ? body : JSON.stringify(body));
}

export function startStream(
  response: ServerResponse,
  contentType = 'text/event-stream; charset=utf-8',
): void {
  response.writeHead(200, { 'content-type': contentType });
}

async function write(response: ServerResponse, frames: Frame[] = []): Promise<void> {
  for (const frame of frames) await new Promise((resolve) => response.write(frame, resolve));
}

export async function sendRecording(response: ServerResponse, { sse, chunkBytes }: Recording): Promise<void> {
  const bytes = Buffer.from(sse);
  for (let start = 0; start < bytes.length && !response.destroyed; start += chunkBytes) {
    await write(response, [bytes.subarray(start, start + chunkBytes)]);
    // Lets a client in this process read each chunk on its own.
    await setImmediate();
  }
  response.end();
}

/** Long text goes in at most 50 pieces, so that a large reply stays quick. */
function piecesOf(part: BlockPart, wordByWord: boolean): string[] {
  const text = part.kind === 'call' ? part.json : 'text' in part ? part.text : '';
  if (wordByWord && part.kind !== 'call') return text.match(/\s*\S+|\s+/g) ?? [];
  return text.match(new RegExp(`.{1,${Math.max(16, Math.ceil(text.length / 50))}}`, 'gsu')) ?? [];
}

export async function sendReply(
  response: ServerResponse,
  { parts, manner }: Reply,
  encoder: Encoder,
  closed: Promise<void>,
): Promise<void> {
  await write(response, encoder.start());
  for (const part of parts) {
    if (part.kind === 'gate') {
      await Promise.race([part.gate.pass(), closed]);
    } else if (part.kind === 'error') {
      await write(
        response,
        encoder.fail({ status: statusOfType(part.type), message: part.message, errorCode: part.type }),
      );
      response.end();
      return;
    } else if (part.kind === 'cut') {
      // Closing our half, unlike a reset, lets the client read what was sent.
      (part.cleanly ? response : response.socket)?.end();
      return;
    } else {
      const { open, deltas, close } = encoder.block(part, piecesOf(part, manner.pauseMs !== undefined));
      await write(response, open);
      for (const delta of deltas) {
        if (response.destroyed) return;
        await write(response, [delta]);
        if (manner.pauseMs) await setTimeout(manner.pauseMs);
      }
      await write(response, close);
    }
  }
  const { stopReason = parts.some(({ kind }) => kind === 'call') ? 'tool_use' : 'end_turn' } = manner;
  await write(response, encoder.end({ ...manner, stopReason }, countTokens(parts)));
  response.end();
}
