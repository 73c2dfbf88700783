import type { Duplex } from 'node:stream';
import pLimit from 'p-limit';
import type { Sandbox } from '@/server/sandbox/sandbox';

/** Behind a proxy, npm ignores its own limit on sockets, and opens one for each package at once. */
export const MAX_CONNECTIONS = 2000;

/** The connections that programs in one sandbox have made to its proxy. */
export class ProxyConnections {
  readonly #inTurn = pLimit(MAX_CONNECTIONS);

  get inUse(): boolean {
    return this.#inTurn.activeCount > 0;
  }

  /** One beyond the limit waits for room, for as long as the executor keeps it. */
  take(sandbox: Sandbox, connection: number, serve: (client: Duplex) => void): void {
    if (this.#inTurn.pendingCount >= MAX_CONNECTIONS) return;
    void this.#inTurn(async () => {
      const client = await sandbox.tunnel(`accepted/${connection}`).catch(() => undefined);
      if (!client || client.destroyed) return;
      serve(client);
      await new Promise((resolve) => client.once('close', resolve));
    });
  }
}
