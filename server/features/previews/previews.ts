// Serves sandboxes' ports, each on an origin of its own. Nothing of Berth's is served there.
import { once } from 'node:events';
import {
  type ClientRequest,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  request as requestFrom,
  type ServerResponse,
} from 'node:http';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { html } from 'hono/html';
import { splice } from '@/lib/executor/tunnels';
import { HEARTBEAT_MS } from '@/lib/protocol/frames';
import type { PreviewTicket } from '@/lib/protocol/previews';
import { requirePort } from '@/server/auth/access';
import type { Core } from '@/server/feature';
import { errorReply } from '@/server/http/errors';
import {
  isSecure,
  originOf,
  requireUsable,
  type Site,
  type Target,
  targetOf,
} from '@/server/http/preview-hosts';
import { Refusal } from '@/server/platform/refusal';
import { PROXY_PORT } from '@/server/sandbox/network/proxy-environment';
import { AppConnections } from './app-connections';
import { framingPolicy, passCookie, passIn, towardsApp, towardsBrowser } from './headers';
import { Passes } from './passes';

const ENTRANCE = '/.berth/enter?ticket=';

interface Services extends Pick<Core, 'database' | 'auth' | 'vault' | 'sessions'> {
  settings: Site;
}

export class Previews {
  readonly #site: Site;
  readonly #passes: Passes;
  readonly #connections = new AppConnections();

  constructor(private readonly services: Services) {
    this.#site = services.settings;
    this.#passes = new Passes(services);
  }

  /** For a caller who may open the port. `headers` are those of their request. */
  async ticketTo(target: Target, path: string, headers: Headers): Promise<PreviewTicket> {
    requireUsable(this.#site);
    if (target.port === PROXY_PORT)
      throw new Refusal(400, 'invalid_request', `Port ${PROXY_PORT} is Berth's own.`);
    const origin = originOf(this.#site, target);
    const ticket = await this.#passes.issueTicket(headers, origin, path);
    return { url: origin + ENTRANCE + ticket, framable: isSecure(this.#site) };
  }

  /** Gives false, and does nothing, if the request is not for a preview's host. */
  serve(request: IncomingMessage, response: ServerResponse): boolean {
    const target = targetOf(this.#site, request.headers.host);
    if (target)
      this.#answer(target, request, response).catch((error) => showError(this.#site, response, error));
    return target !== undefined;
  }

  /** As `serve`, for a socket. Rejects if it is refused, and leaves the answer to the caller. */
  upgrade(request: IncomingMessage, browser: Duplex, head: Buffer): Promise<void> | undefined {
    const target = targetOf(this.#site, request.headers.host);
    return target && this.#join(target, request, browser, head);
  }

  async #answer(target: Target, request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.url?.startsWith(ENTRANCE)) return this.#enter(target, request.url, response);
    const asking = await this.#ask(target, request, response);
    request.pipe(asking);
    const reply = await replyTo(asking, 'response', target);
    const { statusCode = 0, headers } = reply;
    if (statusCode < 200) throw unreadable(target);
    response.writeHead(statusCode, towardsBrowser(this.#site, target, headers)).flushHeaders();
    await pipeline(reply, response);
  }

  #enter(target: Target, url: string, response: ServerResponse): void {
    const { origin, path, pass } = this.#passes.redeem(
      url.slice(ENTRANCE.length),
      originOf(this.#site, target),
    );
    const location = new URL(origin + path).href;
    response.writeHead(303, {
      location,
      'set-cookie': passCookie(this.#site, pass),
      'cache-control': 'no-store',
    });
    response.end();
  }

  async #join(target: Target, request: IncomingMessage, browser: Duplex, head: Buffer): Promise<void> {
    const upgrading = { connection: 'Upgrade', upgrade: request.headers.upgrade };
    const asking = await this.#ask(target, request, browser, upgrading);
    asking.on('response', () => asking.destroy(new Error('It was not upgraded.')));
    asking.on('upgrade', (reply, app, start) => {
      const headers = Object.entries({ ...towardsBrowser(this.#site, target, reply.headers), ...upgrading });
      const lines = headers.flatMap(([name, values]) => [values].flat().map((value) => `${name}: ${value}`));
      browser.write(['HTTP/1.1 101 Switching Protocols', ...lines, '', ''].join('\r\n'), 'latin1');
      browser.write(start);
      app.write(head);
      splice<Duplex>(browser, app);
    });
    await replyTo(asking.end(), 'upgrade', target);
  }

  /** Admits the request and starts it in the sandbox. `browser` is cut off if the viewer's access ends. */
  async #ask(
    target: Target,
    request: IncomingMessage,
    browser: Duplex | ServerResponse,
    further?: OutgoingHttpHeaders,
  ): Promise<ClientRequest> {
    const { database, auth, sessions } = this.services;
    const origin = originOf(this.#site, target);
    requireOwnPage(origin, request);
    const holder = await this.#passes.holderOf(passIn(this.#site, request.headers), origin);
    const checkAccess = (): void => requirePort(database, holder(), target.sessionId, target.port);
    checkAccess();
    const app = await this.#connections.connect(sessions.get(target.sessionId).workspace, target);

    const checkAgain = (): void => {
      try {
        checkAccess();
      } catch {
        browser.destroy();
      }
    };
    const unsubscribe = auth.changes.subscribe(checkAgain);
    // A sign-in can expire without anyone announcing it.
    const timer = setInterval(checkAgain, HEARTBEAT_MS).unref();
    const leave = (): void => {
      unsubscribe();
      clearInterval(timer);
      app.destroy();
    };
    browser.once('close', leave);
    checkAgain();
    if (browser.destroyed) leave();

    const headers = { ...towardsApp(this.#site, target, request.headers), ...further };
    const asking = requestFrom({
      method: request.method,
      path: request.url,
      headers,
      createConnection: () => app,
    });
    if (app.destroyed) asking.destroy();
    return asking.on('error', () => app.destroy());
  }
}

/** The pass is sent from any frame, so other pages, other previews among them, may only link here. */
function requireOwnPage(origin: string, { method, headers }: IncomingMessage): void {
  if (method === 'GET' && headers['sec-fetch-mode'] === 'navigate') return;
  const site = headers['sec-fetch-site'];
  const own = site ? site === 'same-origin' || site === 'none' : (headers.origin ?? origin) === origin;
  if (!own) throw new Refusal(403, 'wrong_origin', 'A preview takes requests only from its own pages.');
}

function unreadable({ port }: Target): Refusal {
  return new Refusal(
    502,
    'bad_reply',
    `The program on port ${port} gave no HTTP answer that fits the request.`,
  );
}

async function replyTo(asking: ClientRequest, event: string, target: Target): Promise<IncomingMessage> {
  const closed = once(asking, 'close').then(() => []);
  const [reply] = await Promise.race([once(asking, event), closed]).catch(() => []);
  if (!reply) throw unreadable(target);
  return reply;
}

/** Answers with a page, since a person sees it in the preview's frame. */
async function showError(site: Site, response: ServerResponse, error: unknown): Promise<void> {
  if (response.headersSent || response.destroyed) return void response.destroy();
  const { status, body } = errorReply(error);
  response.writeHead(status, {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': `default-src 'none'; style-src 'unsafe-inline'; ${framingPolicy(site)}`,
    'cache-control': 'no-store',
  });
  response.end(String(await errorPage(body.error.message)));
}

function errorPage(message: string): ReturnType<typeof html> {
  return html`<!doctype html>
    <html lang="en">
      <meta name="color-scheme" content="light dark" />
      <meta name="viewport" content="width=device-width" />
      <title>Berth preview</title>
      <main style="margin: 30vh auto 0; padding: 0 24px; max-width: 24rem; font: 14px/1.5 system-ui; text-align: center">
        ${message}
      </main>
    </html>`;
}
