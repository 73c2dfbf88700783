import { Agent, fetch as undiciFetch } from 'undici';
import { dispatcherFor, type Network } from '@/server/model/dispatcher';

/** The built-in `fetch`'s own, which `dispatcherFor` leaves to its caller. */
const LIMITS = { headersTimeout: 300_000, bodyTimeout: 300_000 };

/**
 * Takes calls to the identity provider through the company's proxy, and trusts its authority.
 * better-auth uses the global `fetch` and accepts no other, so this holds for the whole process.
 * `fetch` itself is replaced, since from Node 26 on the built-in one takes no dispatcher of this undici's.
 */
export function connectProviderThrough(network: Network): void {
  if (!network.httpsProxy && !network.extraCaFile) return;
  const byOrigin = new Agent({ factory: (origin) => dispatcherFor(String(origin), network) });
  const dispatcher = byOrigin.compose(
    (dispatch) => (options, handler) => dispatch({ ...LIMITS, ...options }, handler),
  );
  globalThis.fetch = async (input, init) => {
    // undici has a `Request` and a `Response` of its own.
    const request = new Request(input, init);
    const { url, method, redirect, headers } = request;
    const body = request.body && (await request.arrayBuffer());
    const signal = init?.signal ?? request.signal;
    const answer = await undiciFetch(url, {
      method,
      redirect,
      signal,
      headers: [...headers],
      body,
      dispatcher,
    });
    const { status, statusText } = answer;
    return new Response(answer.body && (await answer.arrayBuffer()), {
      status,
      statusText,
      headers: [...answer.headers],
    });
  };
}
