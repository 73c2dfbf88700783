import { Duplex } from 'node:stream';
import type { Target } from '@/server/http/preview-hosts';
import { Refusal } from '@/server/platform/refusal';
import type { Sandbox } from '@/server/sandbox/sandbox';

// Over 33 reset streams a second, HTTP/2's guard against floods ends the whole connection to the sandbox. So a
// tunnel is left to close by itself, and these two limits keep the resets that remain below that rate.
const MAX_OPEN = 500;
const LINGER_MS = 20_000;
const MAX_DISCARDED_BYTES = 1024 * 1024;

/** Connections to the ports of sandboxes. */
export class AppConnections {
  /** By session id. */
  readonly #open = new Map<string, number>();

  async connect(sandbox: Sandbox, { sessionId, port }: Target): Promise<Duplex> {
    if (sandbox.state.phase === 'stopped') {
      throw new Refusal(502, 'not_listening', 'The sandbox is asleep. Start the app again in its session.');
    }
    if ((this.#open.get(sessionId) ?? 0) >= MAX_OPEN) {
      throw new Refusal(
        429,
        'too_many_requests',
        `This session's previews have ${MAX_OPEN} connections open.`,
      );
    }
    this.#count(sessionId, 1);
    // A visit counts as use, and starts the wait for idleness anew.
    const release = sandbox.hold();
    const tunnel = await sandbox.tunnel(`port/${port}`).catch(() => undefined);
    release();
    if (!tunnel || tunnel.destroyed) {
      this.#count(sessionId, -1);
      throw new Refusal(502, 'not_listening', `Nothing in the sandbox is listening on port ${port}.`);
    }
    tunnel.once('close', () => this.#count(sessionId, -1));
    return closingGently(tunnel);
  }

  #count(sessionId: string, change: number): void {
    const count = (this.#open.get(sessionId) ?? 0) + change;
    if (count > 0) this.#open.set(sessionId, count);
    else this.#open.delete(sessionId);
  }
}

function closingGently(tunnel: Duplex): Duplex {
  let discarded = 0;
  const connection = new Duplex({
    read: () => tunnel.resume(),
    write: (chunk: Buffer, _encoding, done) => tunnel.write(chunk, () => done()),
    final(done) {
      tunnel.end();
      done();
    },
    destroy(error, done) {
      if (!tunnel.destroyed) {
        const giveUp = setTimeout(() => tunnel.destroy(), LINGER_MS).unref();
        tunnel.once('close', () => clearTimeout(giveUp));
        tunnel.end().resume();
      }
      done(error);
    },
  });
  tunnel.on('data', (chunk: Buffer) => {
    if (connection.destroyed) discarded += chunk.length;
    if (connection.destroyed ? discarded > MAX_DISCARDED_BYTES : !connection.push(chunk)) tunnel.pause();
  });
  tunnel.on('end', () => connection.push(null));
  tunnel.on('close', () => tunnel.readableEnded || connection.destroy());
  return connection;
}
