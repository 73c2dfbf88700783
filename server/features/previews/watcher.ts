// Berth's page cannot see where a preview's frame has gone, since that has another origin. This page has the same
// origin as the app, so it can, and the app's own pages stay as they are. It holds nothing private.
import { createHash } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { WATCHER_PATH } from '@/lib/protocol/previews';
import { type Site, targetOf } from '@/server/http/preview-hosts';
import { framingPolicy } from './headers';

const SCRIPT = `onmessage = ({ source, origin: asker }) => {
  for (let index = 0; source === parent && index < parent.length; index++) {
    try {
      const { origin, pathname, search, hash } = parent[index].location;
      if (origin === location.origin) return parent.postMessage(pathname + search + hash, asker);
    } catch {}
  }
};`;
const SCRIPT_HASH = createHash('sha256').update(SCRIPT).digest('base64');

/** Gives false, and does nothing, if the request is for anything else. */
export function servePreviewWatcher(site: Site, request: IncomingMessage, response: ServerResponse): boolean {
  if (request.url !== WATCHER_PATH || !targetOf(site, request.headers.host)) return false;
  response.writeHead(200, {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': `default-src 'none'; script-src 'sha256-${SCRIPT_HASH}'; ${framingPolicy(site)}`,
    'cache-control': 'no-store',
  });
  response.end(`<!doctype html><title>Berth preview</title><script>${SCRIPT}</script>`);
  return true;
}
