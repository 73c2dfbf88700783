// The path of every API request: origin, sign-in, rate, access, and only then the query, body and handler.
import ipaddr from 'ipaddr.js';
import { MAX_UPLOAD_BYTES } from '@/lib/protocol/files';
import type { Auth } from '@/server/auth/auth';
import { bearerToken } from '@/server/auth/callers';
import type { Database } from '@/server/db/database';
import { guards } from './guards';
import { MAX_JSON_BYTES, readBytes, readJson, validate } from './input';
import { requireOwnOrigin } from './origin';
import { type Route, statusOf } from './route';

export interface RequestChecks {
  database: Database;
  auth: Auth;
  publicUrl: string;
  countRequest: (userId: string) => Promise<void>;
}

type Params = Record<string, string>;

/** Gives the route's access check for this caller. */
async function admit(
  checks: RequestChecks,
  route: Route,
  { headers }: Request,
  params: Params,
): Promise<() => object> {
  // A browser attaches cookies by itself, whichever page asks; it never attaches a token.
  if (route.method !== 'get' && bearerToken(headers) === undefined)
    requireOwnOrigin(checks.publicUrl, headers);
  if (route.access === 'public') return () => ({});
  const guard = guards[route.access];
  const caller = await checks.auth.callerOf(headers);
  await checks.countRequest(caller.user().id);
  return () => guard(checks.database, caller.user(), params.id ?? '');
}

async function bodyOf(route: Route, request: Request): Promise<unknown> {
  if (route.body === undefined) return undefined;
  if (route.body === 'bytes') return readBytes(request, route.maxBodyBytes ?? MAX_UPLOAD_BYTES);
  return validate(route.body, await readJson(request, route.maxBodyBytes ?? MAX_JSON_BYTES), 'The body');
}

function replyOf(route: Route, result: unknown, headers: Headers): Response {
  if (result instanceof Response) {
    for (const [name, value] of headers) result.headers.append(name, value);
    return result;
  }
  const status = statusOf(route);
  if (!route.response) return new Response(null, { status, headers });
  const json = JSON.stringify(result);
  headers.set('content-type', 'application/json');
  // Without a length, even the smallest reply would be compressed.
  headers.set('content-length', String(Buffer.byteLength(json)));
  return new Response(json, { status, headers });
}

export async function serveRoute(
  checks: RequestChecks,
  route: Route,
  request: Request,
  params: Params,
  clientAddress: () => string,
): Promise<Response> {
  const checkAccess = await admit(checks, route, request, params);
  let granted = checkAccess();
  const query =
    route.query && validate(route.query, Object.fromEntries(new URL(request.url).searchParams), 'The query');
  const body = await bodyOf(route, request);
  // A caller can hold a body back until after their access has ended.
  if (route.body) granted = checkAccess();
  const replyHeaders = new Headers();
  const result = await route.handle({
    ...granted,
    params,
    query,
    body,
    request,
    clientAddress,
    replyHeaders,
  });
  return replyOf(route, result, replyHeaders);
}

/**
 * What a client is told apart by: its IPv4 address, or its IPv6 network, all of which one subscriber holds.
 * Each proxy appends whom it serves to `X-Forwarded-For`. What stands before that is the client's own word.
 */
export function clientAddress(peer: string, headers: Headers, proxyHops: number): string {
  const forwarded =
    proxyHops > 0 ? headers.get('x-forwarded-for')?.split(',').at(-proxyHops)?.trim() : undefined;
  const text = forwarded && ipaddr.isValid(forwarded) ? forwarded : peer;
  if (!ipaddr.isValid(text)) return text;
  const address = ipaddr.process(text);
  if (address.kind() === 'ipv4') return address.toString();
  return `${ipaddr.fromByteArray(address.toByteArray().fill(0, 8)).toString()}/64`;
}
