import type { IncomingHttpHeaders } from 'node:http';
import type { ZodError } from 'zod';
import type { RequestBody } from '../request-body';

/** Of a Messages endpoint. `compatible` refuses all that is new in the API, and `imitation` ignores it. */
export type Profile = 'anthropic' | 'compatible' | 'imitation';

export interface Refusal {
  status: number;
  message: string;
  errorCode?: string;
}

export interface Rejection extends Refusal {
  invariant: string;
}

/** The endpoint that judges a request, and what it knows beside the body. */
export interface Endpoint {
  /** Default `anthropic`. */
  profile?: Profile;
  /** Left out, no header is checked. */
  headers?: IncomingHttpHeaders;
  /** Left out, any key or none will do. */
  apiKey?: string;
  /** Default: the model's own. */
  contextTokens?: number;
  maxOutputTokens?: number;
  /** Vouches for a signature that was not made here, such as one in a recording. */
  knowsSignature?: (signature: string) => boolean;
  /** The last reply ended with `pause_turn`, so the request may end with it. */
  paused?: boolean;
}

export interface Invariant<Body = RequestBody> {
  name: string;
  /** Default 400. */
  status?: number;
  /** The API's `details.error_code`. */
  errorCode?: string;
  /** Default: every profile. */
  only?: Profile;
  /** The API's message, if the request breaks this rule. */
  check(body: Body, endpoint: Endpoint): string | undefined;
}

export function firstBroken<Body>(
  invariants: Invariant<Body>[],
  body: Body,
  endpoint: Endpoint,
): Rejection | undefined {
  for (const invariant of invariants) {
    if (invariant.only && invariant.only !== (endpoint.profile ?? 'anthropic')) continue;
    const message = invariant.check(body, endpoint);
    const { name, status = 400, errorCode } = invariant;
    if (message) return { invariant: name, status, message, errorCode };
  }
  return undefined;
}

export function misshapen({ issues }: ZodError): Rejection {
  const message = issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`).join('; ');
  return { invariant: 'known-shape', status: 400, message };
}

export function firstFault<Item>(
  items: readonly Item[],
  fault: (item: Item, index: number) => string | false | undefined,
): string | undefined {
  return items.map(fault).find((message) => typeof message === 'string');
}

export function firstRepeat(values: readonly string[]): string | undefined {
  const seen = new Set<string>();
  return values.find((value) => seen.size === seen.add(value).size);
}
