import assert from 'node:assert/strict';

const money = await import(`${process.cwd()}/src/money.js`);
const { fmtDate } = await import(`${process.cwd()}/src/dates.js`);
const { receipt } = await import(`${process.cwd()}/src/receipt.js`);
const { label } = await import(`${process.cwd()}/src/shelf/label.js`);
assert.deepEqual(Object.keys(money), ['formatPrice']);
assert.equal(money.formatPrice(5), '$0.05');
assert.equal(fmtDate(new Date(0)), '1970-01-01');
assert.equal(receipt(new Date(0), 1250), '1970-01-01: paid $12.50');
assert.equal(label({ name: 'Tea', cents: 300 }), 'Tea $3.00');
console.log('All checks passed.');
