import { createServer } from 'node:http2';
import type { Duplex } from 'node:stream';
import { SESSION_OPTIONS, SESSION_WINDOW_BYTES } from '@/lib/executor/frames';
import { OperationFailure } from '@/lib/executor/operation';
import { TUNNEL_PATH } from '@/lib/executor/tunnels';
import type { Handler } from './handler';
import { type Run, serveCalls } from './serve-calls';
import { serveTunnel } from './tunnels';

/** Returns the function that serves one connection from a server. */
export function createExecutor(handlers: Handler[]): (connection: Duplex) => void {
  const byName = new Map(handlers.map(({ name, run }) => [name, run]));
  const run: Run = async (name, input, call) => {
    const handler = byName.get(name);
    if (!handler) throw new OperationFailure('invalid', `The executor does not serve ${name}.`);
    return handler(input, call);
  };
  const server = createServer(SESSION_OPTIONS);
  server.on('session', (session) => session.setLocalWindowSize(SESSION_WINDOW_BYTES));
  server.on('stream', (stream, { ':path': path = '' }) => {
    if (path.startsWith(TUNNEL_PATH)) void serveTunnel(stream, path.slice(TUNNEL_PATH.length));
    else serveCalls(stream, run);
  });
  return (connection) => server.emit('connection', connection);
}
