import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Block } from './request-body';
import type { SeenRequest } from './seen-request';

/** Holds a reply until the test opens it. */
export interface Gate {
  /** Resolves once a reply waits here. What came before the gate has been sent by then. */
  readonly reached: Promise<void>;
  open(): void;
  /** Called by the server. */
  pass(): Promise<void>;
}

export function newGate(): Gate {
  let arrive = (): void => {};
  let open = (): void => {};
  const reached = new Promise<void>((resolve) => (arrive = resolve));
  const opened = new Promise<void>((resolve) => (open = resolve));
  return {
    reached,
    open,
    pass() {
      arrive();
      return opened;
    },
  };
}

export type Part =
  | { kind: 'text' | 'thinking'; text: string }
  | { kind: 'redacted' }
  | { kind: 'call'; name: string; json: string; id?: string | null }
  | { kind: 'server'; block: Block }
  | { kind: 'gate'; gate: Gate }
  | { kind: 'error'; type: string; message: string }
  | { kind: 'cut'; cleanly: boolean };

export interface Manner {
  stopReason?: string;
  explanation?: string;
  pauseMs?: number;
}

/** A streamed reply, built by chaining: `think('Hm.').say('Looking.').call('LS', { path: '.' })`. */
export class Reply {
  readonly kind = 'reply';

  constructor(
    readonly parts: readonly Part[] = [],
    readonly manner: Manner = {},
  ) {}

  private add(part: Part): Reply {
    return new Reply([...this.parts, part], this.manner);
  }

  say(text: string): Reply {
    return this.add({ kind: 'text', text });
  }

  think(text: string): Reply {
    return this.add({ kind: 'thinking', text });
  }

  thinkRedacted(): Reply {
    return this.add({ kind: 'redacted' });
  }

  /** A string is sent as the input's JSON, so it can be broken. An `id` of null sends none. */
  call(name: string, input: object | string = {}, id?: string | null): Reply {
    return this.add({
      kind: 'call',
      name,
      json: typeof input === 'string' ? input : JSON.stringify(input),
      id,
    });
  }

  /** A use of the API's own search tool, with its results or its error code. */
  search(query: string, outcome: { url: string; title: string; page_age?: string }[] | string): Reply {
    const id = `srvtoolu_${randomUUID()}`;
    const content =
      typeof outcome === 'string'
        ? { type: 'web_search_tool_result_error', error_code: outcome }
        : outcome.map((hit) => ({ type: 'web_search_result', encrypted_content: 'sealed', ...hit }));
    const use: Block = { type: 'server_tool_use', id, name: 'web_search', input: { query } };
    const result: Block = { type: 'web_search_tool_result', tool_use_id: id, content };
    return this.add({ kind: 'server', block: use }).add({ kind: 'server', block: result });
  }

  /** Text that rests on a passage of a search result. */
  cite(text: string, url: string, passage: string): Reply {
    const citations = [{ type: 'web_search_result_location', url, cited_text: passage }];
    return this.add({ kind: 'server', block: { type: 'text', text, citations } });
  }

  wait(gate: Gate): Reply {
    return this.add({ kind: 'gate', gate });
  }

  /** Sends nothing more, and keeps the connection open. */
  hang(): Reply {
    return this.wait(newGate());
  }

  /** Ends with an `error` event. */
  fail(type = 'overloaded_error', message = 'Overloaded'): Reply {
    return this.add({ kind: 'error', type, message });
  }

  /** Drops the connection, or ends the body properly but before `message_stop`. */
  cut({ cleanly = false } = {}): Reply {
    return this.add({ kind: 'cut', cleanly });
  }

  /** Without this the reason is `tool_use` or `end_turn`. */
  stop(stopReason: string, explanation?: string): Reply {
    return new Reply(this.parts, { ...this.manner, stopReason, explanation });
  }

  /** Streams word by word, with a pause after each. */
  slowly(pauseMs = 20): Reply {
    return new Reply(this.parts, { ...this.manner, pauseMs });
  }
}

/** A reply with no blocks yet. */
export const reply = (): Reply => new Reply();
export const say = (text: string): Reply => reply().say(text);
export const think = (text: string): Reply => reply().think(text);
export const call = (...args: Parameters<Reply['call']>): Reply => reply().call(...args);
export const wait = (gate: Gate): Reply => reply().wait(gate);
export const hang = (): Reply => reply().hang();

export interface HttpError {
  kind: 'http-error';
  status: number;
  message?: string;
  /** The API's `details.error_code`. */
  errorCode?: string;
  headers?: Record<string, string>;
  /** Sent in place of the API's error JSON, as a proxy's page would be. */
  body?: string;
}

/** Without a message, 402 and 429 are the provider's own answers for no credit and for a rate limit. */
export function httpError(status: number, details: Omit<HttpError, 'kind' | 'status'> = {}): HttpError {
  return { kind: 'http-error', status, ...details };
}

export interface Recording {
  kind: 'recording';
  sse: string;
  chunkBytes: number;
}

export function rawStream(sse: string, { chunkBytes = Infinity } = {}): Recording {
  return { kind: 'recording', sse, chunkBytes };
}

/** Sends a `.sse` file as it is. */
export function replay(file: string, options?: { chunkBytes?: number }): Recording {
  return rawStream(readFileSync(file, 'utf8'), options);
}

export type Answer = Reply | HttpError | Recording;

/** What answers one request. */
export type Step = Answer | ((request: SeenRequest) => Answer | Promise<Answer>);
