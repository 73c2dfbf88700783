import { once } from 'node:events';
import type { ServerHttp2Stream } from 'node:http2';
import { connect, createServer, type Server, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { OperationFailure } from '@/lib/executor/operation';
import { forwardPort } from '@/lib/executor/services';
import { acceptConnections, openPort, splice } from '@/lib/executor/tunnels';
import { errorCode } from './failures';
import { type Handler, handle } from './handler';
import { commandBehind } from './processes/socket-owner';

/** How long an announced connection waits for its tunnel. */
const CLAIM_MS = 30_000;

const openPorts = new Map<number, Promise<unknown>>();
const acceptors = new Map<number, { accept: (socket: Socket) => void; dismiss: () => void }>();
const unclaimed = new Map<number, Socket>();
let lastConnection = 0;
const forwards = new Map<number, Server>();

export const tunnelHandlers: Handler[] = [
  handle(openPort, async ({ port }) => {
    if (!openPorts.has(port)) openPorts.set(port, listen(port));
    await openPorts.get(port);
    return {};
  }),

  handle(acceptConnections, async ({ port }, { signal, progress }) => {
    signal.throwIfAborted();
    const accept = (socket: Socket): void =>
      progress({ connection: keep(socket), commandId: commandBehind(socket) });
    await new Promise<void>((dismiss) => {
      acceptors.get(port)?.dismiss();
      acceptors.set(port, { accept, dismiss });
      signal.addEventListener('abort', () => dismiss());
      progress({});
    });
    if (acceptors.get(port)?.accept === accept) acceptors.delete(port);
    return {};
  }),

  handle(forwardPort, async ({ from, to }) => {
    forwards.get(from)?.close();
    forwards.delete(from);
    if (to === undefined) return {};
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
      socket.on('error', () => socket.destroy());
      connectToPort(to).then(
        (target) => splice<Duplex>(socket, target),
        () => socket.resetAndDestroy(),
      );
    });
    await once(server.listen(from, '127.0.0.1'), 'listening').catch((error: unknown) => {
      if (errorCode(error) !== 'EADDRINUSE') throw error;
      throw new OperationFailure('exists', `Another program in the sandbox already listens on port ${from}.`);
    });
    forwards.set(from, server);
    return {};
  }),
];

function listen(port: number): Promise<unknown> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    socket.on('error', () => socket.destroy());
    const acceptor = acceptors.get(port);
    if (acceptor) acceptor.accept(socket);
    else socket.destroy();
  });
  return once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    openPorts.delete(port);
    throw error;
  });
}

function keep(socket: Socket): number {
  const connection = ++lastConnection;
  unclaimed.set(connection, socket);
  setTimeout(() => unclaimed.delete(connection) && socket.destroy(), CLAIM_MS);
  return connection;
}

/** Answers 200 once the stream is joined to its target, and 502 if that is not there. */
export async function serveTunnel(stream: ServerHttp2Stream, target: string): Promise<void> {
  stream.on('error', () => {});
  const socket = await socketTo(target).catch(() => undefined);
  if (stream.closed || stream.destroyed) return void socket?.destroy();
  if (!socket) return stream.respond({ ':status': 502 }, { endStream: true });
  stream.respond();
  splice<Duplex>(stream, socket);
}

async function socketTo(target: string): Promise<Socket | undefined> {
  const [kind, digits] = target.split('/');
  const number = Number(digits);
  if (kind === 'accepted') {
    const socket = unclaimed.get(number);
    unclaimed.delete(number);
    return socket;
  }
  return kind === 'port' ? connectToPort(number) : undefined;
}

export function connectToPort(port: number): Promise<Socket> {
  // Not `localhost`, which stands for only one of them in some images.
  return connectTo('127.0.0.1', port).catch(() => connectTo('::1', port));
}

async function connectTo(host: string, port: number): Promise<Socket> {
  const socket = connect({ host, port, allowHalfOpen: true, noDelay: true });
  await once(socket, 'connect');
  return socket;
}
