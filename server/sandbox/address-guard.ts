// Keeps what a member, a repository or a model named away from the server's own network.
import { lookup } from 'node:dns/promises';
import ipaddr from 'ipaddr.js';
import { Refusal } from '@/server/platform/refusal';

export type Resolver = (host: string) => Promise<string[]>;

const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR('2000::/3');
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');

/** An install asks for one name hundreds of times at once, and each look-up would hold one of Node's few threads. */
export function sharingLookups(resolve: Resolver): Resolver {
  const underWay = new Map<string, Promise<string[]>>();
  return (host) => {
    const addresses = underWay.get(host) ?? resolve(host).finally(() => underWay.delete(host));
    underWay.set(host, addresses);
    return addresses;
  };
}

const systemResolver = sharingLookups(async (host) =>
  (await lookup(host, { all: true })).map(({ address }) => address),
);

/** Takes any spelling of an address: decimal, octal, hex, shortened, or IPv4 inside IPv6. */
export function isPublicAddress(text: string): boolean {
  const address = ipaddr.process(text);
  if (address instanceof ipaddr.IPv6) {
    // On an IPv6-only network every IPv4 host, public or not, appears under this prefix.
    if (address.match(NAT64)) return new ipaddr.IPv4(address.toByteArray().slice(-4)).range() === 'unicast';
    if (!address.match(GLOBAL_IPV6)) return false;
  }
  return address.range() === 'unicast';
}

/**
 * Resolves a host once, and refuses it unless all of its addresses are public. Connect to what this returns
 * and never to the name, which may resolve to something else the next time.
 */
export async function publicAddressesOf(
  host: string,
  resolve: Resolver = systemResolver,
  isNamedByAdmin: (address: string) => boolean = () => false,
): Promise<string[]> {
  const bare = host.replace(/^\[(.*)\]$/, '$1');
  const addresses = ipaddr.isValid(bare)
    ? [ipaddr.process(bare).toString()]
    : await resolve(bare).catch((): string[] => []);
  if (addresses.length === 0) throw new Refusal(400, 'unknown_host', `The host ${host} could not be found.`);
  if (!addresses.every((address) => isPublicAddress(address) || isNamedByAdmin(address))) {
    const message = `${host} is on a private, loopback or link-local network, which only an admin may name.`;
    throw new Refusal(403, 'private_address', message);
  }
  return addresses;
}
