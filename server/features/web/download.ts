// One GET, with its redirects, over connections that the session's network policy hands out.
import { addAbortSignal } from 'node:stream';
import { readUpTo, reasonOf } from '@/server/platform/fetch-over';
import { packageVersion } from '@/server/platform/package-files';
import { Refusal } from '@/server/platform/refusal';
import { type Destination, destinationOf } from '@/server/sandbox/network/destination';
import type { Link, Traffic } from '@/server/sandbox/network/outbound';
import { fetchOverLink, trafficOf } from '@/server/sandbox/network/request';
import { ToolFailure } from '@/server/tools/tool';

/** After decompression. */
export const MAX_BODY_BYTES = 10 * 1024 * 1024;
const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const ACCEPTED = { accept: 'text/markdown, text/html;q=0.9, */*;q=0.8', 'accept-encoding': 'gzip, br' };

export interface Way {
  /** May wait for a person. Rejects with a `Refusal`. */
  connect(destination: Destination, traffic: Traffic): Promise<Link>;
  /** As PEM, when there are more than the public ones. */
  authorities?: string;
  /** Whether a body of this media type is worth receiving. */
  wants(type: string): boolean;
  /** For each request, from when it is connected. */
  limitMs: number;
  signal: AbortSignal;
}

export interface Download {
  url: string;
  status: number;
  /** In lower case; empty if the host names none. */
  type: string;
  charset?: string;
  /** Missing if it was not wanted. */
  body?: { bytes: Buffer; cut: boolean };
}

export async function download(start: URL, way: Way): Promise<Download> {
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const outcome = await get(url, way).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      const subject = redirects === 0 ? start.href : `${start.href} redirects to ${url.origin}, which`;
      const hint = error.code === 'private_address' ? ' For a server in the sandbox, use curl in Bash.' : '';
      throw new ToolFailure(`${subject} was not fetched. ${error.message}${hint}`);
    });
    if (!(outcome instanceof URL)) return outcome;
    url = outcome;
  }
  throw new ToolFailure(`${start.href} redirects more than ${MAX_REDIRECTS} times.`);
}

/** Gives the page, or where it has moved. */
async function get(url: URL, way: Way): Promise<Download | URL> {
  const destination = destinationOf(url);
  if (!destination)
    throw new Refusal(400, 'invalid_url', 'Only http and https URLs without a login can be fetched.');
  const link = await way.connect(destination, trafficOf(url));
  const late = AbortSignal.timeout(way.limitMs);
  const signal = AbortSignal.any([way.signal, late]);
  addAbortSignal(signal, link.socket);
  try {
    const response = await fetchOverLink(link, url, {
      headers: { ...ACCEPTED, 'user-agent': `berth/${packageVersion()}` },
      authorities: way.authorities,
      signal,
    });
    const { status, headers } = response;
    const location = headers.get('location');
    if (REDIRECTS.includes(status) && location) return movedTo(location, url);

    const contentType = headers.get('content-type')?.toLowerCase() ?? '';
    const type = /^\s*([\w.+-]{1,40}\/[\w.+-]{1,100})/.exec(contentType)?.[1] ?? '';
    const charset = /charset\s*=\s*["']?([\w.:-]+)/.exec(contentType)?.[1];
    if (!way.wants(type)) return { url: url.href, status, type };
    const encoding = headers.get('content-encoding') ?? '';
    if (!/^(|identity|(x-)?gzip|deflate|br)$/i.test(encoding))
      throw new Error(`It is compressed as ${encoding.slice(0, 40)}, which Berth cannot unpack.`);
    const body = await readUpTo(response.body, MAX_BODY_BYTES);
    signal.throwIfAborted();
    return { url: url.href, status, type, charset, body };
  } catch (error) {
    way.signal.throwIfAborted();
    const cause = late.aborted ? `It took over ${way.limitMs / 1000} seconds.` : reasonOf(error);
    throw new Refusal(502, 'unreachable', cause);
  } finally {
    link.socket.destroy();
  }
}

function movedTo(location: string, from: URL): URL {
  // A header is read as Latin-1, and hosts send UTF-8.
  const url = URL.parse(Buffer.from(location, 'latin1').toString(), from.href);
  if (!url) throw new Error('It redirects to something that is not a URL.');
  return url;
}
