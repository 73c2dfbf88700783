import { randomBytes } from 'node:crypto';
import type { ModelApi } from '@/lib/protocol/models';
import type { Endpoint, Refusal, Rejection } from '../invariants/invariant';
import type { BlockOf, RequestBody } from '../request-body';
import type { Manner, Part } from '../script';
import type { SeenRequest } from '../seen-request';

export type BlockPart = Exclude<Part, { kind: 'gate' | 'error' | 'cut' }>;
export type Frame = string | Buffer;

/** Spells one reply, part by part. */
export interface Encoder {
  start(): Frame[];
  /** `pieces` is the part's text or JSON, split as it is to be streamed. */
  block(part: BlockPart, pieces: string[]): { open?: Frame[]; deltas: Frame[]; close?: Frame[] };
  fail(refusal: Refusal): Frame[];
  /** The stop reason is given as the Messages API names it. */
  end(manner: Manner & { stopReason: string }, outputTokens: number): Frame[];
}

export interface Asked extends Pick<SeenRequest, 'raw' | 'body' | 'usage'> {
  /** Remembers opaque state as this server's own. Without an argument, it makes some. */
  seal(signature?: string): string;
}

/** One wire format. Inside the server, every request has the shape of a Messages request. */
export interface Wire {
  api: ModelApi;
  /** The path below the base URL. It may name the groups `model`, `project` and `region`. */
  route: RegExp;
  /** Default: server-sent events. */
  contentType?: string;
  read(raw: unknown, endpoint: Endpoint & { model: string }): RequestBody | Rejection;
  encoder(asked: Asked): Encoder;
}

export const newId = (prefix: string): string => `${prefix}_${randomBytes(12).toString('hex')}`;

export const data = (json: object): string => `data: ${JSON.stringify(json)}\n\n`;

export const event = (type: string, fields: object = {}): string =>
  `event: ${type}\n${data({ type, ...fields })}`;

export const textBlock = (text: string): BlockOf<'text'> => ({ type: 'text', text });

export function imageBlock(mediaType: string, base64: string): BlockOf<'image'> {
  const known = (['image/jpeg', 'image/gif', 'image/webp'] as const).find((type) => type === mediaType);
  return { type: 'image', source: { type: 'base64', media_type: known ?? 'image/png', data: base64 } };
}

export const DATA_URL = /^data:(image\/(?:png|jpeg|gif|webp));base64,/;

export function imageAt(url: string): BlockOf<'image'> {
  const [head = '', mediaType = ''] = DATA_URL.exec(url) ?? [];
  return imageBlock(mediaType, url.slice(head.length));
}

export function objectIn(json: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(json);
    return value?.constructor === Object ? value : undefined;
  } catch {
    return undefined;
  }
}

/** A JSON Schema and every schema inside it. */
export function schemasIn(schema: unknown): Record<string, unknown>[] {
  if (Array.isArray(schema)) return schema.flatMap(schemasIn);
  if (typeof schema !== 'object' || schema === null) return [];
  const own: Record<string, unknown> = { ...schema };
  const named = [own.properties, own.$defs].flatMap((schemas) => Object.values(schemas ?? {}));
  return [
    own,
    ...schemasIn([...named, own.items, own.anyOf, own.oneOf, own.allOf, own.additionalProperties]),
  ];
}

/** Only the Messages API counts cached tokens apart from the rest. */
export function wholePrompt({ usage }: Asked): number {
  return usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens;
}
