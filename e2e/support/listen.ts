import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:net';

/** Listens on a loopback port that the system picks, and gives that port. */
export async function listen(server: Server, address = '127.0.0.1'): Promise<number> {
  await once(server.listen(0, address), 'listening');
  const bound = server.address();
  if (bound === null || typeof bound === 'string') throw new Error('The server has no port.');
  return bound.port;
}

/** Above the ports that browsers and `fetch` refuse. */
const LOWEST_PORT = 10_100;

/**
 * A port that stays free until this process ends, also while its server restarts. The system hands out none so low
 * by itself, and other tests see the claim: an abstract socket of that number, which goes with the process.
 */
export async function freePort(): Promise<number> {
  const lowestEphemeral = Number.parseInt(readFileSync('/proc/sys/net/ipv4/ip_local_port_range', 'utf8'), 10);
  if (lowestEphemeral <= LOWEST_PORT)
    throw new Error(`The tests need net.ipv4.ip_local_port_range to start above ${LOWEST_PORT}.`);
  for (;;) {
    const port = randomInt(LOWEST_PORT, lowestEphemeral);
    const trial = createServer();
    try {
      await once(createServer().listen(`\0berth-test-port-${port}`).unref(), 'listening');
      await once(trial.listen(port, '127.0.0.1'), 'listening');
    } catch (error) {
      if (error instanceof Error && 'code' in error && error.code === 'EADDRINUSE') continue;
      throw error;
    }
    await once(trial.close(), 'close');
    return port;
  }
}
