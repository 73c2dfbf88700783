// What the adapters of all wire formats have in common: how they are called, and how they fail.
import type { Dispatcher } from 'undici';
import type { ModelProfile } from '@/lib/protocol/models';
import type { Endpoint } from '@/server/model/endpoint';
import type { ModelRequest } from '@/server/model/model';
import type { ReplyDraft } from './reply-draft';

export interface Connection {
  endpoint: Endpoint;
  model: string;
  dispatcher: Dispatcher;
  /** How long the endpoint may send nothing. */
  stallMs: number;
}

export interface Attempt {
  request: ModelRequest;
  /** Its `maxOutputTokens` is this attempt's. */
  profile: ModelProfile;
  draft: ReplyDraft;
  signal: AbortSignal;
}

/** Sends one request and fills the draft. It resolves also when the stream ends early or the signal aborts. */
export type Send = (attempt: Attempt) => Promise<void>;

/** The endpoint's own error, as an answer or in mid-stream, where it may have no status. */
export class ErrorAnswer extends Error {
  constructor(
    readonly status: number | undefined,
    readonly body: unknown,
    readonly headers: Record<string, string> = {},
  ) {
    super('The endpoint answered with an error.');
  }
}

export class ConnectionLost extends Error {
  constructor(
    cause: unknown,
    readonly timedOut = false,
  ) {
    super('The connection failed.', { cause });
  }
}

/** The answer was a page or a document, as from a wrong path. The message is its content type. */
export class NotAStream extends Error {}

export function requireStream(contentType: string | null | undefined): void {
  const type = contentType?.split(';')[0] ?? 'no content type';
  if (type !== 'text/event-stream') throw new NotAStream(type);
}

export function causesOf(error: unknown): NodeJS.ErrnoException[] {
  return error instanceof Error ? [error, ...causesOf(error.cause)] : [];
}
