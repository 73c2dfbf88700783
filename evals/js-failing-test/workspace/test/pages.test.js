import assert from 'node:assert/strict';
import { test } from 'node:test';
import { page, pageCount } from '../src/pages.js';

test('a page that is not full counts too', () => {
  assert.equal(pageCount(11, 5), 3);
});

test('the first page starts with the first item', () => {
  assert.deepEqual(page([1, 2, 3], 1, 2), [1, 2]);
});
