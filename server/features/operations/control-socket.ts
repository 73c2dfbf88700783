// HTTP on a Unix socket in the data folder. Whoever can open it can read the database and the key anyway.
// After an upgrade a new command may speak to an old server, so requests and answers stay as they are.
import { once } from 'node:events';
import { chmod, mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough, type Writable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { passwordLink } from '@/lib/protocol/accounts';
import { messageOf } from '@/lib/protocol/errors';
import { logger } from '@/server/platform/logger';
import type { Upkeep } from './upkeep';

const FOLDER = 'control';
const SOCKET = 'server.sock';
/** Linux cuts a socket's path at 107 bytes, and macOS at 103. */
const MAX_PATH_BYTES = 103;
/** A trailer, since a backup can fail long after its answer began. */
const FAILURE = 'berth-failure';

/** Lends a path to the socket that is short enough. */
async function withSocketPath<Result>(
  dataDir: string,
  work: (path: string) => Promise<Result>,
): Promise<Result> {
  const path = join(dataDir, FOLDER, SOCKET);
  if (Buffer.byteLength(path) <= MAX_PATH_BYTES) return work(path);
  const detour = await mkdtemp(join(tmpdir().length < 60 ? tmpdir() : '/tmp', 'berth-'));
  try {
    await symlink(join(dataDir, FOLDER), join(detour, FOLDER));
    return await work(join(detour, FOLDER, SOCKET));
  } finally {
    await rm(detour, { recursive: true });
  }
}

/** The caller holds the data folder. Gives the function that stops serving, and ends a backup under way. */
export async function serveUpkeep(dataDir: string, upkeep: Upkeep): Promise<() => Promise<void>> {
  const folder = join(dataDir, FOLDER);
  const answering = new Set<Promise<void>>();
  const server = createServer((asked, response) => {
    const answered: Promise<void> = answer(upkeep, asked, response).finally(() => answering.delete(answered));
    answering.add(answered);
  });
  try {
    await mkdir(folder, { recursive: true });
    await chmod(folder, 0o700);
    await rm(join(folder, SOCKET), { force: true });
    await withSocketPath(dataDir, (path) => once(server.listen(path), 'listening'));
  } catch (error) {
    logger.warn(
      { err: error },
      'No socket could be made in the data folder, so a backup needs the server stopped',
    );
  }
  return async () => {
    server.close().closeAllConnections();
    await Promise.all(answering);
    await rm(join(folder, SOCKET), { force: true });
  };
}

async function answer(
  upkeep: Upkeep,
  { url = '' }: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { pathname, searchParams } = new URL(url, 'http://berth');
  const gone = new AbortController();
  response.once('close', () => gone.abort());
  response.writeHead(200, { trailer: FAILURE });
  try {
    if (pathname === '/backup') await upkeep.backUp(response, gone.signal);
    else if (pathname === '/password-link')
      response.write(JSON.stringify(await upkeep.passwordLink(searchParams.get('email') ?? '')));
    else if (pathname !== '/ping')
      throw new Error('The running server is older than this command. Restart it.');
  } catch (error) {
    response.addTrailers({ [FAILURE]: encodeURIComponent(messageOf(error).slice(0, 1000).toWellFormed()) });
  }
  response.on('error', () => {}).end();
}

/** That of the server which runs on this data folder, if one does. */
export async function upkeepOfServer(dataDir: string): Promise<Upkeep | undefined> {
  async function ask(path: string, output: Writable, signal?: AbortSignal): Promise<void> {
    const response = await withSocketPath(
      dataDir,
      (socketPath) =>
        new Promise<IncomingMessage>((resolve, reject) => {
          request({ socketPath, path, method: 'POST', agent: false, signal }, resolve)
            .on('error', reject)
            .end();
        }),
    );
    await pipeline(response, output, { end: false }).catch((cause: unknown) => {
      throw new Error('The server stopped before it had finished. Try again.', { cause });
    });
    const failure = response.trailers[FAILURE];
    if (failure !== undefined) throw new Error(decodeURIComponent(failure));
  }

  try {
    await ask('/ping', new PassThrough());
  } catch (cause) {
    const code = cause instanceof Error && 'code' in cause ? cause.code : undefined;
    if (code === 'ENOENT' || code === 'ECONNREFUSED') return undefined;
    const remedy = code === 'EACCES' ? ' Run this as the user that Berth runs as.' : '';
    throw new Error(`The server of ${dataDir} cannot be reached: ${messageOf(cause)}.${remedy}`, { cause });
  }
  return {
    backUp: (output, signal) => ask('/backup', output, signal),
    async passwordLink(email) {
      const reply = new PassThrough();
      await ask(`/password-link?${new URLSearchParams({ email }).toString()}`, reply);
      return passwordLink.parse(await json(reply.end()));
    },
  };
}
