// The admin's exceptions to the address guard.
import { isIPv6 } from 'node:net';
import ipaddr from 'ipaddr.js';
import type { PrivateHost } from '@/lib/protocol/approvals';
import { type NetworkPolicy, networkPolicy } from '@/lib/protocol/network';
import type { PolicyTopic } from '@/server/db/policies';
import { publicAddressesOf, type Resolver } from '@/server/sandbox/address-guard';
import { type Destination, parseAuthority } from './destination';

export const NETWORK_POLICY: PolicyTopic<NetworkPolicy> = { topic: 'network', schema: networkPolicy };

const LOOKS_PRIVATE =
  /^[^.]+$|\.(localhost|local|localdomain|internal|intranet|corp|lan|home|home\.arpa|svc|test)$/;

/** Whether an entry names this destination, or the address that it has resolved to. */
type Names = (destination: Destination, address: string) => boolean;

/** As `publicAddressesOf`, but an address that one of the admin's entries names passes too. */
export function permittedAddressesOf(
  destination: Destination,
  privateHosts: string[],
  resolve?: Resolver,
): Promise<string[]> {
  const isNamed = (address: string): boolean =>
    privateHosts.some((entry) => parsePrivateHost(entry)?.(destination, address));
  return publicAddressesOf(destination.host, resolve, isNamed);
}

/** Whether the guard may refuse a destination. It goes by looks, since a lookup before approval could carry data out. */
export async function privacyOf(destination: Destination, privateHosts: string[]): Promise<PrivateHost> {
  const { host } = destination;
  const supposed = /(^|\.)localhost$/.test(host) ? '127.0.0.1' : '0.0.0.0';
  return permittedAddressesOf(destination, privateHosts, async () => [supposed]).then(
    () => undefined,
    () => (ipaddr.isValid(host) || LOOKS_PRIVATE.test(host) ? 'likely' : 'possible'),
  );
}

/** Gives nothing for an entry that cannot be read. */
export function parsePrivateHost(entry: string): Names | undefined {
  if (entry.includes('/')) return parseRange(entry);
  const subdomains = entry.startsWith('*.');
  const named = parseAuthority(isIPv6(entry) ? `[${entry}]` : entry.slice(subdomains ? 2 : 0));
  if (!named) return undefined;
  const isAddress = ipaddr.isValid(named.host);
  if (isAddress && subdomains) return undefined;
  return ({ host, port }, address) => {
    if (named.port !== undefined && named.port !== port) return false;
    if (isAddress) return ipaddr.process(address).toString() === ipaddr.process(named.host).toString();
    return subdomains ? host.endsWith(`.${named.host}`) : host === named.host;
  };
}

function parseRange(entry: string): Names | undefined {
  // A short form such as 10.1/16 would mean 10.0.0.1/16, which is not what its writer meant.
  if (!ipaddr.IPv4.isValidCIDRFourPartDecimal(entry) && !ipaddr.IPv6.isValidCIDR(entry)) return undefined;
  const [base, bits] = ipaddr.parseCIDR(entry);
  return (_destination, text) => {
    const address = ipaddr.process(text);
    return address.kind() === base.kind() && address.match(base, bits);
  };
}
