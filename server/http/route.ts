import type { IncomingMessage } from 'node:http';
import type { WebSocket } from 'ws';
import type { z } from 'zod';
import type { Caller } from '@/server/auth/callers';
import { Refusal } from '@/server/platform/refusal';
import type { Access, Granted } from './guards';

export const API_PREFIX = '/api/v1';

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsOf<Rest> : never;

interface Input<Params, Query, Body> {
  params: Params;
  query: Query;
  body: Body;
  /** For its headers, and its `signal`, which aborts when the caller goes away. */
  request: Request;
  /** Where the request came from, before any proxy that Berth trusts. */
  clientAddress: () => string;
  /** What is set here is added to the reply. */
  replyHeaders: Headers;
}

/** A schema for JSON, or `bytes` for a raw body, which is streamed. */
type BodyKind = z.ZodType | 'bytes' | undefined;
type Received<Kind> = Kind extends 'bytes' ? AsyncIterable<Uint8Array> : z.output<Kind>;
type Sent<Kind> = Kind extends 'bytes' ? Response : Kind extends z.ZodType ? z.output<Kind> : void;

interface Description<Stated, Query, Body, Reply> {
  summary: string;
  /** What the schemas do not tell a caller: limits, side effects, refusals. Shown in the API reference. */
  description?: string;
  /** Enforced before the body is read, and published as `x-access`. */
  access: Stated;
  query?: Query;
  body?: Body;
  /** By default 10 MB for JSON and 100 MB for bytes. */
  maxBodyBytes?: number;
  /** With `bytes`, the handler returns a `Response`. */
  response?: Reply;
  /** By default 200, or 204 where there is no response. */
  status?: 200 | 201 | 202 | 302;
  /** It starts work or brings bulk, so it is refused while the server's disk is full. */
  needsRoom?: boolean;
  /** Of a WebSocket: what each side sends. */
  frames?: { server: z.ZodType; client?: z.ZodType };
}

export interface Route extends Description<Access, z.ZodObject, BodyKind, BodyKind> {
  method: 'get' | 'post' | 'put' | 'patch' | 'delete';
  /** Under `/api/v1`, with parameters as `{id}`. */
  path: string;
  handle(input: Input<Record<string, string>, unknown, unknown>): unknown;
  /** Of a WebSocket, once its `access` has been checked: refuses the caller, or gives what serves them. */
  accept?(input: SocketInput<Record<string, string>>): ServeSocket;
}

interface SocketInput<Params> {
  caller: Caller;
  params: Params;
  url: URL;
  /** Refuses once the caller has lost the route's `access`. A socket outlives the first check. */
  checkAccess: () => void;
}

export type ServeSocket = (socket: WebSocket, request: IncomingMessage) => void;

/**
 * Types a route's handler from its description. A handler refuses by throwing a `Refusal`.
 *
 *     defineRoute('patch', '/sessions/{id}', {
 *       summary: 'Rename a session', access: 'session:manage', body: sessionChanges, response: sessionState,
 *       handle: ({ user, session, body }) => ...,
 *     })
 */
export function defineRoute<
  Path extends string,
  Stated extends Access,
  Query extends z.ZodObject | undefined = undefined,
  Body extends BodyKind = undefined,
  Reply extends BodyKind = undefined,
>(
  method: Route['method'],
  path: Path,
  route: Description<Stated, Query, Body, Reply> & {
    handle(
      input: Input<Record<ParamsOf<Path>, string>, z.output<Query>, Received<Body>> & Granted[Stated],
    ): NoInfer<Sent<Reply> | Promise<Sent<Reply>>>;
  },
): Route;
export function defineRoute(
  method: Route['method'],
  path: string,
  route: Omit<Route, 'method' | 'path'>,
): Route {
  return { ...route, method, path };
}

/** A WebSocket, which is published among the routes and passes the same checks. */
export function defineSocket<Path extends string>(
  socket: Pick<Route, 'summary' | 'description' | 'query'> & {
    path: Path;
    access: Exclude<Access, 'public'>;
    frames: Route['frames'];
    accept(input: SocketInput<Record<ParamsOf<Path>, string>>): ServeSocket;
  },
): Route;
export function defineSocket(socket: Omit<Route, 'method' | 'handle'>): Route {
  return {
    ...socket,
    method: 'get',
    handle() {
      const message = 'This is a WebSocket. A proxy in front of Berth must pass the Upgrade header on.';
      throw new Refusal(400, 'not_a_socket', message);
    },
  };
}

export function statusOf(route: Route): number {
  return route.status ?? (route.response ? 200 : 204);
}

/** Its path as Hono's routers take it. */
export function patternOf({ path }: Route): string {
  return API_PREFIX + path.replaceAll(/\{(\w+)\}/g, ':$1');
}
