import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { messageOf } from '@/lib/protocol/errors';

/**
 * Longer than a reverse proxy keeps an idle connection (Caddy: two minutes). If Berth closed it first,
 * a request that the proxy sent at that moment would fail with 502.
 */
const KEEP_ALIVE_MS = 125_000;

export async function listen(server: Server, { host, port }: { host: string; port: number }): Promise<void> {
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const taken = cause instanceof Error && 'code' in cause && cause.code === 'EADDRINUSE';
    const problem = taken
      ? 'another program is using that port. Stop it, or set PORT'
      : `${messageOf(cause)}. Check HOST and PORT`;
    throw new Error(`Berth cannot listen on ${host}:${port}: ${problem}.`, { cause });
  }
}

export async function requireFreePort(address: { host: string; port: number }): Promise<void> {
  const trial = createServer().on('connection', (socket) => socket.destroy());
  await listen(trial, address);
  await once(trial.close(), 'close');
}
