import { expect, test } from 'vitest';
import { carryOnText } from './carry-on';

const compact = { kind: 'message', text: '/compact keep the API' };
const [notice, failed, interrupted] = ['notice', 'failed', 'interrupted'].map((kind) => ({ kind }));

test.each([
  [[compact, failed], compact.text],
  [[compact, notice, { kind: 'hook' }, failed, { kind: 'command' }], compact.text],
  [[compact, interrupted], compact.text],
  [[compact, notice, interrupted], 'Continue.'],
  [[compact, { kind: 'compaction' }, failed], 'Continue.'],
  [[{ kind: 'message', text: '/init' }, failed], 'Continue.'],
])('only a /compact that was cut short is sent again (%#)', (items, text) => {
  expect(carryOnText(items)).toBe(text);
});
