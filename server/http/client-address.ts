import ipaddr from 'ipaddr.js';

/**
 * What a client is told apart by: its IPv4 address, or its IPv6 network, all of which one subscriber holds.
 * Each proxy appends whom it serves to `X-Forwarded-For`. What stands before that is the client's own word.
 */
export function clientAddress(peer: string, headers: Headers, proxyHops: number): string {
  const forwarded =
    proxyHops > 0 ? headers.get('x-forwarded-for')?.split(',').at(-proxyHops)?.trim() : undefined;
  const text = forwarded && ipaddr.isValid(forwarded) ? forwarded : peer;
  if (!ipaddr.isValid(text)) return text;
  const address = ipaddr.process(text);
  if (address.kind() === 'ipv4') return address.toString();
  return `${ipaddr.fromByteArray(address.toByteArray().fill(0, 8)).toString()}/64`;
}
