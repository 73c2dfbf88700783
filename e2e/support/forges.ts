// For a git host that plays a forge: its repositories' names, and small JSON services beside git.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Service } from './git-servers';
import type { Repository } from './repository';

export type Answer = [status: number, body: unknown];

/** Serves JSON at the paths that match. A body that `answer` cannot parse is a 400. */
export function jsonService(
  path: RegExp,
  answer: (request: IncomingMessage, url: URL, body: unknown) => Answer,
): Service {
  async function serve(request: IncomingMessage, response: ServerResponse, url: URL): Promise<void> {
    const sent = await text(request);
    let status: number;
    let body: unknown;
    try {
      if (sent && !request.headers['content-type']?.includes('json')) throw new Error('Not JSON');
      [status, body] = answer(request, url, sent && JSON.parse(sent));
    } catch (error) {
      [status, body] = [400, { message: String(error) }];
    }
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  }
  return (request, response) => {
    const url = new URL(
      request.url ?? '',
      `${'encrypted' in request.socket ? 'https' : 'http'}://${request.headers.host}`,
    );
    if (path.test(url.pathname)) void serve(request, response, url);
    return path.test(url.pathname);
  };
}

/** The host serves a repository as `team/NAME`. */
export const forgeName = ({ path }: Repository): string => `team/${basename(path)}`;
