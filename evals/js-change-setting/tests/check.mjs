import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

assert.deepEqual(JSON.parse(readFileSync('config.json', 'utf8')), {
  host: 'localhost',
  port: 8080,
  timeoutMs: 30000,
});
console.log('All checks passed.');
