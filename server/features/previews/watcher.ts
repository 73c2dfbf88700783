// Berth's page cannot see where a preview's frame has gone, or what a person points at, since that has another origin.
// This page has the same origin as the app, so it can, and the app's pages are served as they are. It holds nothing private.
import { createHash } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { WATCHER_PATH } from '@/lib/protocol/previews';
import { type Site, targetOf } from '@/server/http/preview-hosts';
import { framingPolicy } from './headers';

// Each message asks for the path, and says whether the person is pointing. So a page that loads meanwhile gets the
// listeners too. Styles are set as properties, which the app's own security policy does not forbid.
const SCRIPT = `let pointing;
onmessage = ({ source, origin: asker, data }) => {
  const app = source === parent && findApp();
  if (!app) return;
  const tell = (message) => parent.postMessage(message, asker);
  const path = () => app.location.pathname + app.location.search + app.location.hash;
  tell(path());
  const wanted = data === 'point' ? app.document : undefined;
  if (pointing?.document === wanted) return;
  pointing?.end();
  pointing = wanted && point(app, (element) => tell({
    element: element && {
      path: path().slice(0, 4000),
      selector: selectorOf(element).slice(-2000),
      html: element.outerHTML.slice(0, 2000),
      width: app.innerWidth,
    },
  }));
};

function findApp() {
  for (let index = 0; index < parent.length; index++) {
    try {
      if (parent[index].location.origin === location.origin) return parent[index];
    } catch {}
  }
}

function point(app, choose) {
  const { document } = app;
  const outline = document.documentElement.appendChild(document.createElement('berth-outline'));
  outline.style.cssText = 'position: fixed; inset: auto; margin: 0; padding: 0; border: 0; pointer-events: none;' +
    'outline: 2px solid #3b82f6; outline-offset: -1px; background: #3b82f633';
  // So it lies above the app's dialogs too.
  outline.popover = 'manual';
  const listening = new AbortController();
  const on = (types, listener) => types.split(' ').forEach((type) =>
    app.addEventListener(type, listener, { capture: true, signal: listening.signal }));
  const swallow = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  on('pointermove focusin', ({ target }) => {
    const { left, top, width, height } = target.getBoundingClientRect();
    Object.assign(outline.style, { left: left + 'px', top: top + 'px', width: width + 'px', height: height + 'px' });
    outline.showPopover();
  });
  on('pointerdown mousedown pointerup mouseup click dblclick', (event) => {
    swallow(event);
    // A disabled control gets no click.
    if (event.type === (event.target.closest(':disabled') ? 'pointerup' : 'click')) choose(event.target);
  });
  on('keydown', (event) => {
    if (event.key !== 'Enter' && event.key !== 'Escape') return;
    swallow(event);
    choose(event.key === 'Enter' ? event.target : undefined);
  });
  return {
    document,
    end() {
      listening.abort();
      outline.remove();
    },
  };
}

function selectorOf(element) {
  const { id, localName, parentElement, ownerDocument } = element;
  if (id && ownerDocument.querySelectorAll('#' + CSS.escape(id)).length === 1) return '#' + CSS.escape(id);
  if (!parentElement || localName === 'body') return localName;
  const alike = [...parentElement.children].filter((other) => other.localName === localName);
  const place = alike.length > 1 ? ':nth-of-type(' + (alike.indexOf(element) + 1) + ')' : '';
  return selectorOf(parentElement) + ' > ' + CSS.escape(localName) + place;
}`;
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
