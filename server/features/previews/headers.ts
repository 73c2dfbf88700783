// What crosses between a browser and a previewed app. The app is as untrusted as the agent that wrote it.
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import { ownOrigins } from '@/server/http/origin';
import { isSecure, originOf, type Site, type Target } from '@/server/http/preview-hosts';

const OF_ONE_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade)$/;
/** They tell of the way to Berth, or hold what a proxy in front of it knows of the viewer. */
const OF_THE_WAY_IN = /^(forwarded|x-forwarded-.*|x-real-ip|x-auth-request-.*|cf-access-.*|expect)$/;
/** They reach beyond the app's origin, or give orders to a proxy in front of Berth. */
const OVERREACHING =
  /^(clear-site-data|strict-transport-security|alt-svc|x-accel-(?!buffering).*|x-sendfile|.*cdn-cache-control|surrogate-control)$/;
const PASS_NAME = /^\s*(__Host-)?berth-preview\s*=/i;
const IN_ANY_FRAME = ['Secure', 'SameSite=None', 'Partitioned'];

function without(headers: IncomingHttpHeaders, ...patterns: RegExp[]): IncomingHttpHeaders {
  const kept = Object.entries(headers).filter(([name]) => !patterns.some((pattern) => pattern.test(name)));
  return Object.fromEntries(kept);
}

function defined(headers: OutgoingHttpHeaders): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([, value]) => value !== undefined));
}

const passName = (site: Site): string => (isSecure(site) ? '__Host-berth-preview' : 'berth-preview');

export function passCookie(site: Site, pass: string): string {
  const reach = isSecure(site) ? IN_ANY_FRAME : ['SameSite=Lax'];
  return [`${passName(site)}=${pass}`, 'Path=/', 'HttpOnly', ...reach].join('; ');
}

export function passIn(site: Site, { cookie = '' }: IncomingHttpHeaders): string {
  const start = `${passName(site)}=`;
  const cookies = cookie.split(';').map((pair) => pair.trim());
  return cookies.find((pair) => pair.startsWith(start))?.slice(start.length) ?? '';
}

/** Only Berth and the app itself may frame a preview. A policy cannot spell an IPv6 address. */
export function framingPolicy({ publicUrl }: Site): string {
  return ["frame-ancestors 'self'", ...ownOrigins(publicUrl).filter((origin) => !origin.includes('['))].join(
    ' ',
  );
}

/** The app sees a visitor to its own `localhost`, so development servers need no list of allowed hosts. */
export function towardsApp(site: Site, target: Target, headers: IncomingHttpHeaders): OutgoingHttpHeaders {
  const host = `localhost:${target.port}`;
  const asLocal = (url?: string): string | undefined =>
    url?.replace(originOf(site, target), `http://${host}`);
  const cookies = headers.cookie?.split(';').filter((pair) => !PASS_NAME.test(pair));
  return defined({
    ...without(headers, OF_ONE_HOP, OF_THE_WAY_IN),
    host,
    origin: asLocal(headers.origin),
    referer: asLocal(headers.referer),
    cookie: cookies?.join(';').trim() || undefined,
    // Node frames a body of unknown length by itself only for some methods.
    'transfer-encoding': headers['transfer-encoding'],
  });
}

export function towardsBrowser(
  site: Site,
  target: Target,
  headers: IncomingHttpHeaders,
): OutgoingHttpHeaders {
  const local = new RegExp(
    String.raw`^http://(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]):${target.port}(?=$|[/?#])`,
  );
  const ownPolicy = String(headers['content-security-policy'] ?? '').replaceAll(
    /frame-ancestors[^;,]*;?/gi,
    '',
  );
  const caching = headers['cache-control']
    ?.split(',')
    .filter((part) => !/public|private|s-maxage/i.test(part));
  return defined({
    ...without(headers, OF_ONE_HOP, OVERREACHING),
    location: headers.location?.replace(local, originOf(site, target)),
    'set-cookie': headers['set-cookie']
      ?.filter((line) => !PASS_NAME.test(line))
      .map((line) => confine(site, line)),
    'x-frame-options': undefined,
    'content-security-policy': [ownPolicy.trim(), framingPolicy(site)].filter(Boolean).join(', '),
    // A shared cache would answer without asking who is there.
    'cache-control': ['private', ...(caching ?? [])].map((part) => part.trim()).join(', '),
  });
}

/** Keeps an app's cookie to its own host, and makes it work inside Berth's page. */
function confine(site: Site, cookie: string): string {
  const [pair, ...attributes] = cookie.split(';').map((part) => part.trim());
  const replaced = isSecure(site) ? /^(domain|samesite|secure|partitioned)\b/i : /^domain\b/i;
  const kept = attributes.filter((attribute) => !replaced.test(attribute));
  return [pair, ...kept, ...(isSecure(site) ? IN_ANY_FRAME : [])].join('; ');
}
