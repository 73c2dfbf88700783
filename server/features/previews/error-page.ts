import type { ServerResponse } from 'node:http';
import { html } from 'hono/html';
import { errorReply } from '@/server/http/errors';
import type { Site } from '@/server/http/preview-hosts';
import { framingPolicy } from './headers';

/** Answers with a page, since a person sees it in the preview's frame. */
export async function showError(site: Site, response: ServerResponse, error: unknown): Promise<void> {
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
