import assert from 'node:assert/strict';

const { greet } = await import(`${process.cwd()}/greet.js`);
assert.equal(greet('world'), 'Hello, world!');
assert.equal(greet('team'), 'Hello, team!');
console.log('All checks passed.');
