import { expect, test } from 'vitest';
import { clientAddress } from './serve-route';

test.each([
  ['::ffff:192.0.2.1', '198.51.100.7', 0, '192.0.2.1'],
  ['192.0.2.1', '203.0.113.9, 198.51.100.7', 1, '198.51.100.7'],
  ['192.0.2.1', '203.0.113.9, 198.51.100.7, 192.0.2.2', 2, '198.51.100.7'],
  ['192.0.2.1', '198.51.100.7', 2, '192.0.2.1'],
  ['192.0.2.1', 'unknown', 1, '192.0.2.1'],
  ['192.0.2.1', '2001:db8:1:2:3:4:5:6', 1, '2001:db8:1:2::/64'],
])('from %s, forwarded for %s through %i proxies, the client is %s', (peer, forwarded, hops, client) => {
  expect(clientAddress(peer, new Headers({ 'x-forwarded-for': forwarded }), hops)).toBe(client);
});
