import { expect, it } from 'vitest';
import { parseFileQuery } from './file-query';

it.each([
  ['cart', { path: 'cart' }],
  ['cart:', { path: 'cart' }],
  [' ./src/cart.ts:12:5: ', { path: 'src/cart.ts', line: 12, column: 5 }],
  ['/workspace/a b.ts(3,9)', { path: 'a b.ts', line: 3, column: 9 }],
  ['a.ts#L10-L20', { path: 'a.ts', line: 10 }],
  [':40', { path: '', line: 40 }],
  ['report (1)', { path: 'report (1)' }],
  ['12:30 notes.txt', { path: '12:30 notes.txt' }],
])('reads %j as %j', (typed, query) => {
  expect(parseFileQuery(typed)).toEqual(query);
});
