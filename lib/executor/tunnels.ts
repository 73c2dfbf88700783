import { z } from 'zod';
import { openPorts, portNumber as port } from '@/lib/protocol/previews';
import { operation } from './operation';

/** A tunnel is an HTTP/2 stream that carries the bytes of one TCP connection, unframed, in both directions. */
export const TUNNEL_PATH = '/tunnel/';

/** A connection that `acceptConnections` announced, or a new one to a port on the sandbox's loopback. */
export type TunnelTarget = `accepted/${number}` | `port/${number}`;

/** The ports on which programs in the sandbox answer HTTP, lowest first. */
export const listPorts = operation({
  name: 'list-ports',
  effect: 'none',
  input: z.object({}),
  output: openPorts,
});

/** Opens a port on the sandbox's loopback for good. While nobody accepts its connections, they are dropped. */
export const openPort = operation({
  name: 'open-port',
  effect: 'none',
  input: z.object({ port }),
  output: z.object({}),
});

/**
 * Announces an open port's connections until it is cancelled, or a later call takes over. Only the server can
 * open a stream, so it answers each with a tunnel. The first update is empty, and says that the call stands.
 */
export const acceptConnections = operation({
  name: 'accept-connections',
  effect: 'none',
  input: z.object({ port }),
  progress: z.object({
    connection: z.number().int().optional(),
    commandId: z.string().max(100).optional().describe('Of the command that started the connecting process'),
  }),
  output: z.object({}),
});

/** The part of Node's `Duplex` that is needed here. */
interface End<Peer> {
  readonly destroyed: boolean;
  readonly readableEnded: boolean;
  pipe(peer: Peer): unknown;
  end(done: () => void): unknown;
  destroy(): unknown;
  on(event: 'error' | 'close', listener: () => void): unknown;
}

/** Joins two connections. Either may end its half first, and a broken one takes the other with it. */
export function splice<Stream extends End<Stream>>(one: Stream, other: Stream): void {
  const flow = (from: Stream, to: Stream): void => {
    from.on('error', () => from.destroy());
    from.on('close', () => (from.readableEnded ? to.end(() => to.destroy()) : to.destroy()));
    if (from.destroyed) to.destroy();
    else from.pipe(to);
  };
  flow(one, other);
  flow(other, one);
}
