import { createHash } from 'node:crypto';
import { Refusal } from '@/server/platform/refusal';
import { originUnder, type Site } from './preview-hosts';

const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];

/** The public URL; where that is on loopback, also its other spellings. */
export function ownOrigins(publicUrl: string): string[] {
  const { protocol, hostname, port, origin } = new URL(publicUrl);
  if (!LOOPBACK_NAMES.includes(hostname)) return [origin];
  return LOOPBACK_NAMES.map((name) => new URL(`${protocol}//${name}:${port}`).origin);
}

/**
 * Refuses what a page on another origin had a browser send. Browsers name the origin of every socket and
 * of every request that changes something, so a caller that names none is a script with its own credential.
 */
export function requireOwnOrigin(publicUrl: string, headers: Headers): void {
  const origin = headers.get('origin');
  const foreign =
    origin === null
      ? ['cross-site', 'same-site'].includes(headers.get('sec-fetch-site') ?? '')
      : !ownOrigins(publicUrl).includes(origin);
  if (foreign) {
    throw new Refusal(
      403,
      'wrong_origin',
      `This request came from ${origin ?? 'another site'}, but Berth is at ${publicUrl}. ` +
        'Open it there, or set BERTH_PUBLIC_URL to the address that browsers use.',
    );
  }
}

/** For API replies, which include workspace files: opened in a tab, one runs nothing and loads nothing. */
export const API_POLICY = "default-src 'none'; frame-ancestors 'none'; sandbox";

/** The web app's policy. Of inline scripts, only those that the build put in `html` run. */
export function pagePolicy(site: Site, html = ''): string {
  const hashes = [...html.matchAll(/<script\b[^>]*>(.*?)<\/script>/gs)].flatMap(([, script]) =>
    script ? [`'sha256-${createHash('sha256').update(script).digest('base64')}'`] : [],
  );
  // Some browsers leave sockets out of 'self'. A policy cannot spell an IPv6 address.
  const sockets = ownOrigins(site.publicUrl)
    .filter((origin) => !origin.includes('['))
    .map((origin) => origin.replace(/^http/, 'ws'));
  return [
    "default-src 'self'",
    ["script-src 'self'", ...new Set(hashes)].join(' '),
    // Monaco positions its lines with inline styles.
    "style-src 'self' 'unsafe-inline'",
    "worker-src 'self' blob:",
    "img-src 'self' data: blob:",
    "font-src 'self' data:",
    ["connect-src 'self'", ...sockets].join(' '),
    `frame-src 'self' ${originUnder(site, '*')}`,
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join('; ');
}
