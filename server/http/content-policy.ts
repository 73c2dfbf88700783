import { createHash } from 'node:crypto';
import { ownOrigins } from './origin';
import { originUnder, type Site } from './preview-hosts';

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
