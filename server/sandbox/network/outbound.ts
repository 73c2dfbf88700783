import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { request } from 'node:http';
import { connect, isIP, type LookupFunction, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { connect as connectTls, rootCertificates } from 'node:tls';
import type { PrivateHost } from '@/lib/protocol/approvals';
import { messageOf } from '@/lib/protocol/errors';
import { type Network, proxyFor } from '@/server/model/dispatcher';
import { Refusal } from '@/server/platform/refusal';
import type { Settings } from '@/server/platform/settings';
import type { Resolver } from '@/server/sandbox/address-guard';
import { SandboxError } from '@/server/sandbox/sandbox';
import { authorityOf, type Destination } from './destination';
import { permittedAddressesOf, privacyOf } from './private-hosts';

export const CONNECT_MS = 30_000;

/** `stream` carries the destination's own protocol. `http` carries one plain request, which a proxy wants to see. */
export type Traffic = 'stream' | 'http';

export interface Link {
  socket: Socket;
  /** Set if the socket ends at the company's proxy. The request then names its whole URL, and adds these. */
  proxyHeaders?: Record<string, string>;
}

interface Options {
  network: Network;
  privateHosts: () => string[];
  resolve?: Resolver;
}

/** The server's connections to hosts that a model or a repository named. It guards addresses, and asks nobody. */
export class Outbound {
  #authorities?: Promise<string | undefined>;

  constructor(private readonly options: Options) {}

  /** Every authority to trust, as PEM, when there are more than the public ones. */
  authorities(): Promise<string | undefined> {
    return (this.#authorities ??= trustedAuthorities(this.options.network));
  }

  /** Refuses a private address before anybody is asked about it. A name is not looked up: that too carries data out. */
  async precheck(destination: Destination): Promise<void> {
    if (isIP(destination.host)) await this.#addressesOf(destination);
  }

  /** For the card that asks about it. */
  privacyOf(destination: Destination): Promise<PrivateHost> {
    return privacyOf(destination, this.options.privateHosts());
  }

  /** Rejects with a `Refusal` that names the cause. The signal counts only until the link stands. */
  async connect(destination: Destination, traffic: Traffic, signal: AbortSignal): Promise<Link> {
    const proxy = proxyFor(`https://${authorityOf(destination)}`, this.options.network);
    const addresses = await this.#addressesOf(destination).catch((error: unknown) => {
      // In many company networks only the proxy can look up outside names.
      if (proxy && error instanceof Refusal && error.code === 'unknown_host') return [];
      throw error;
    });
    signal.throwIfAborted();
    try {
      if (proxy) return await this.#throughProxy(new URL(proxy), destination, traffic, signal);
      const socket = connect({ ...destination, lookup: lookupOf(addresses), allowHalfOpen: true });
      await until(socket, once(socket, 'connect', { signal }));
      return { socket };
    } catch (error) {
      const way = proxy ? " through the server's proxy" : '';
      const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
      throw new Refusal(502, 'unreachable', `${destination.host} could not be reached${way} (${cause}).`);
    }
  }

  #addressesOf(destination: Destination): Promise<string[]> {
    return permittedAddressesOf(destination, this.options.privateHosts(), this.options.resolve);
  }

  async #throughProxy(
    proxy: URL,
    destination: Destination,
    traffic: Traffic,
    signal: AbortSignal,
  ): Promise<Link> {
    const secure = proxy.protocol === 'https:';
    const host = proxy.hostname.replace(/^\[|\]$/g, '');
    const address = { host, port: Number(proxy.port || (secure ? 443 : 80)), allowHalfOpen: true };
    const socket = secure
      ? connectTls({ ...address, servername: isIP(host) ? undefined : host, ca: await this.authorities() })
      : connect(address);
    await until(socket, once(socket, secure ? 'secureConnect' : 'connect', { signal }));
    const proxyHeaders = loginAt(proxy);
    if (traffic === 'http') return { socket, proxyHeaders };

    const path = authorityOf(destination);
    const headers = { host: path, connection: 'keep-alive', ...proxyHeaders };
    const asking = request({ method: 'CONNECT', path, headers, createConnection: () => socket });
    const tunnel = new Promise<void>((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason));
      asking.on('error', reject).on('connect', ({ statusCode }, _socket, head) => {
        if (statusCode !== 200) return reject(new Error(`it answered ${statusCode}`));
        socket.unshift(head);
        resolve();
      });
    });
    asking.end();
    await until(socket, tunnel);
    return { socket };
  }
}

/** Waits for a step of connecting, and leaves no socket behind if it fails. */
async function until(socket: Socket, step: Promise<unknown>): Promise<void> {
  const timer = setTimeout(() => socket.destroy(new Error('no answer in time')), CONNECT_MS);
  socket.setNoDelay().on('error', () => {});
  try {
    await step;
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** Gives Node the addresses that were checked, to try in its usual way, so that the name is not resolved again. */
function lookupOf(addresses: string[]): LookupFunction {
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_host, options, done) =>
    process.nextTick(() => (options.all ? done(null, all) : done(null, addresses[0] ?? '', all[0]?.family)));
}

function loginAt({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  const login = `${unescape(username)}:${unescape(password)}`;
  return { 'proxy-authorization': `Basic ${Buffer.from(login).toString('base64')}` };
}

/** The public authorities and the company's own, as PEM. Nothing if there are only the public ones. */
export async function trustedAuthorities({ extraCaFile }: Settings['network']): Promise<string | undefined> {
  if (!extraCaFile) return undefined;
  const text = await readFile(extraCaFile, 'utf8').catch((error: unknown) => {
    throw new SandboxError(`The file named by NODE_EXTRA_CA_CERTS cannot be read: ${messageOf(error)}`);
  });
  // Such a file sometimes holds a private key too, which must reach no image or sandbox.
  const certificates = text.match(/-+BEGIN CERTIFICATE-+[^-]+-+END CERTIFICATE-+/g) ?? [];
  return `${[...rootCertificates, ...certificates].join('\n')}\n`;
}
