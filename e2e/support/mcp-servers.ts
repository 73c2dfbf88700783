import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { build } from 'esbuild';
import { packageFile } from '@/server/platform/package-files';
import { listen } from './listen';
import type { Files } from './repository';

const official = (...path: string[]): string => packageFile('node_modules', '@modelcontextprotocol', ...path);

/** `everything/bin/server.mjs` and `filesystem.mjs`, for a repository, so that a sandbox needs no network. */
export async function officialServers(): Promise<Files> {
  const bundle = async (entry: string): Promise<Uint8Array> => {
    const { outputFiles } = await build({
      entryPoints: [entry],
      bundle: true,
      minify: true,
      write: false,
      platform: 'node',
      format: 'esm',
      banner: {
        js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);",
      },
    });
    return Buffer.concat(outputFiles.map(({ contents }) => contents));
  };
  return {
    'everything/bin/server.mjs': await bundle(official('server-everything/dist/transports/stdio.js')),
    'everything/docs/instructions.md': readFileSync(official('server-everything/dist/docs/instructions.md')),
    'filesystem.mjs': await bundle(official('server-filesystem/dist/index.js')),
  };
}

export const ODD_SERVER: Files = { 'odd.mjs': readFileSync(packageFile('e2e/support/odd-mcp-server.mjs')) };

export interface RemoteMcp {
  url: string;
  headers: IncomingHttpHeaders[];
  /** As a restart would: it drops its connections and forgets its sessions. */
  forget(): void;
  close(): void;
}

/** Streamable HTTP at `/mcp` and SSE at `/sse`. `/moved?to=URL` redirects, and `/locked` refuses. */
export async function startRemoteMcp(
  host: string,
  makeServer: () => McpServer,
  tls?: { key: string; cert: string },
): Promise<RemoteMcp> {
  const headers: IncomingHttpHeaders[] = [];
  const sessions = new Map<unknown, StreamableHTTPServerTransport | SSEServerTransport>();

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    headers.push(request.headers);
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://mcp');
    if (pathname === '/moved')
      return response.writeHead(307, { location: searchParams.get('to') ?? '' }).end();
    if (pathname === '/locked')
      return response.writeHead(400).end(`Bad key ${request.headers.authorization}`);
    if (pathname === '/sse') {
      const stream = new SSEServerTransport('/messages', response);
      sessions.set(stream.sessionId, stream);
      return makeServer().connect(stream);
    }
    const id = request.headers['mcp-session-id'] ?? searchParams.get('sessionId');
    const known = sessions.get(id);
    if (known instanceof SSEServerTransport) return known.handlePostMessage(request, response);
    if (known) return known.handleRequest(request, response);
    if (id) return response.writeHead(404).end();
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (sessionId) => void sessions.set(sessionId, transport),
    });
    await makeServer().connect(transport);
    return transport.handleRequest(request, response);
  }

  const listener = (request: IncomingMessage, response: ServerResponse): void =>
    void serve(request, response);
  const server = tls ? createSecureServer(tls, listener) : createServer(listener);
  return {
    url: `${tls ? 'https' : 'http'}://${host}:${await listen(server, host)}`,
    headers,
    forget() {
      sessions.clear();
      server.closeAllConnections();
    },
    close: () => server.close().closeAllConnections(),
  };
}
