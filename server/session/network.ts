import { setMaxListeners } from 'node:events';
import { addAbortSignal, type Duplex } from 'node:stream';
import { acceptConnections, openPort } from '@/lib/executor/tunnels';
import { messageOf } from '@/lib/protocol/errors';
import type { SessionLog } from '@/server/log/session-log';
import type { Waits } from '@/server/log/waits';
import type { Gate } from '@/server/permissions/gate';
import { Asker, HostDecisions } from '@/server/permissions/host-decisions';
import { orAbort } from '@/server/platform/abort';
import { newId } from '@/server/platform/ids';
import { installAuthorities } from '@/server/sandbox/network/authorities';
import { ProxyConnections } from '@/server/sandbox/network/connections';
import { authorityOf } from '@/server/sandbox/network/destination';
import type { Outbound } from '@/server/sandbox/network/outbound';
import { serveProxy } from '@/server/sandbox/network/proxy';
import { PROXY_PORT, proxyEnvironment } from '@/server/sandbox/network/proxy-environment';
import type { Sandbox } from '@/server/sandbox/sandbox';
import type { CommandPlace } from '@/server/tools/tool';
import { Egress } from './egress';

const MAX_COMMANDS = 500;
const MAX_NOTES = 10;

/** A session's network: it serves the proxy to the writable sandbox, and knows which command each connection is from. */
export class SessionNetwork {
  /** Also for tools that connect from the server. */
  readonly egress: Egress;
  /** The names that stand for the sandbox's own loopback, and so bypass the proxy. */
  serviceNames = async (): Promise<string[]> => [];
  readonly #decisions: HostDecisions;
  /** By command id. A command's jobs outlive it, so the latest are kept. */
  readonly #askers = new Map<string, Asker>();
  /** Failed connections that their agent has not been told of. A terminal has a gate of its own. */
  readonly #notes = new WeakMap<Gate, Set<string>>();
  readonly #closing = new AbortController();
  readonly #connections = new ProxyConnections();
  /** The connection to the sandbox over which the proxy is served. A restarted sandbox has another. */
  #accepting?: { link: object };

  constructor(
    { log, waits }: { log: SessionLog; waits: Waits },
    private readonly sandbox: Sandbox,
    private readonly outbound: Outbound,
  ) {
    this.#decisions = new HostDecisions(log, waits, outbound);
    this.egress = new Egress(this.#decisions, outbound);
    setMaxListeners(0, this.#closing.signal);
  }

  get inUse(): boolean {
    return this.#connections.inUse;
  }

  /** Gets the proxy ready for a command of the agent behind this gate. */
  async placeCommand(
    gate: Gate,
    onWait: (waiting: boolean) => void,
    signal: AbortSignal,
  ): Promise<CommandPlace> {
    const authorities = await this.outbound.authorities();
    if (!this.#accepting || this.#accepting.link !== this.sandbox.link) {
      await this.sandbox.call(openPort, { port: PROXY_PORT }, { signal });
      if (authorities) await installAuthorities(this.sandbox, authorities, signal);
      await orAbort(this.#accept(gate), signal);
    }
    const services = await orAbort(this.serviceNames(), signal);
    const id = newId();
    const asker = this.#remember(id, new Asker(gate, onWait));
    return {
      id,
      executor: this.sandbox,
      env: proxyEnvironment({ ownAuthorities: authorities !== undefined, services }),
      notes: () => {
        const notes = [...(this.#notes.get(gate) ?? [])];
        this.#notes.delete(gate);
        return notes;
      },
      leave: () => asker.end(),
    };
  }

  close(): void {
    this.#decisions.close();
    this.#closing.abort();
  }

  /** Resolves once connections are being accepted. Those of no known command are judged by `gate`. */
  #accept(gate: Gate): Promise<unknown> {
    const mine = { link: this.sandbox.link ?? {} };
    return new Promise((resolve, reject) => {
      const onProgress = ({ connection, commandId }: { connection?: number; commandId?: string }): void => {
        if (connection === undefined) this.#accepting = mine;
        resolve(undefined);
        if (connection === undefined) return;
        const asker = this.#askerOf(commandId, gate);
        this.#connections.take(this.sandbox, connection, (client) => this.#serve(client, asker));
      };
      const options = { passive: true, signal: this.#closing.signal, onProgress };
      this.sandbox
        .call(acceptConnections, { port: PROXY_PORT }, options)
        .finally(() => {
          if (this.#accepting === mine) this.#accepting = undefined;
        })
        .then(resolve, reject);
    });
  }

  #askerOf(commandId: string | undefined, gate: Gate): Asker {
    // A program that cleared its environment most likely belongs to the command that is running.
    const known = commandId
      ? this.#askers.get(commandId)
      : [...this.#askers.values()].findLast(({ ended }) => !ended.aborted);
    if (known) return known;
    const job = new Asker(gate);
    job.end();
    return commandId ? this.#remember(commandId, job) : job;
  }

  #remember(commandId: string, asker: Asker): Asker {
    const [oldest] = this.#askers.keys();
    if (oldest !== undefined && this.#askers.size >= MAX_COMMANDS) this.#askers.delete(oldest);
    this.#askers.set(commandId, asker);
    return asker;
  }

  #serve(client: Duplex, asker: Asker): void {
    serveProxy(addAbortSignal(this.#closing.signal, client), (destination, traffic, gone) =>
      this.egress.connect(destination, traffic, asker, gone).catch((error: unknown) => {
        // Most clients hide a proxy's answer, or blame something else.
        const notes = this.#notes.get(asker.gate) ?? new Set();
        if (!gone.aborted && notes.size < MAX_NOTES)
          this.#notes.set(
            asker.gate,
            notes.add(
              `Berth did not let a connection to ${authorityOf(destination)} through. ${messageOf(error)}`,
            ),
          );
        throw error;
      }),
    );
  }
}
