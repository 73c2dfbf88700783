import { expect, test } from 'vitest';
import { placeInSandbox } from './sandbox-links';

test.each([
  ['http://localhost:3000/cart?a=1#top', { port: 3000, path: '/cart?a=1#top' }],
  ['http://[::1]', { port: 80, path: '/' }],
  ['http://localhost.example.com:3000/', undefined],
  ['http://localhost:3000/ and more', undefined],
  ['postgres://localhost:5432/shop', undefined],
])('the place in the sandbox of %s', (link, place) => {
  expect(placeInSandbox(link)).toEqual(place);
});
