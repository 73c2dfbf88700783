import assert from 'node:assert/strict';

const { page, pageCount } = await import(`${process.cwd()}/src/pages.js`);
assert.deepEqual(
  [0, 1, 5, 10, 11].map((total) => pageCount(total, 5)),
  [0, 1, 1, 2, 3],
);
assert.deepEqual(page([1, 2, 3], 2, 2), [3]);
console.log('All checks passed.');
