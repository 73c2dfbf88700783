import assert from 'node:assert/strict';

const { slugify, truncate } = await import(`${process.cwd()}/src/text.js`);
assert.equal(slugify('Hello, World!'), 'hello-world');
assert.equal(slugify('  Crème brûlée -- 2 ways '), 'creme-brulee-2-ways');
assert.equal(slugify('snake_case'), 'snake-case');
assert.equal(slugify('?!'), '');
assert.equal(truncate('abcdef', 4), 'abc…');
console.log('All checks passed.');
