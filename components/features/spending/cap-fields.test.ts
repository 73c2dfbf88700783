import { expect, test } from 'vitest';
import { readCaps, typedCaps } from './cap-fields';

test('caps are read as people type them, and come back from their form unchanged', () => {
  const caps = readCaps({ sessionUsd: ' $1,200.50 ', monthUsd: 'None', sessionTokens: '0', monthTokens: '' });
  expect(caps).toStrictEqual({ sessionUsd: 1200.5, monthUsd: null, sessionTokens: 0 });
  expect(readCaps(typedCaps(caps))).toStrictEqual(caps);
});

test.each(['1,50', '-1', 'ten', '1e3'])('the amount %s is refused with the name of its field', (monthUsd) => {
  expect(() => readCaps({ monthUsd })).toThrow('Dollars per month must be');
});
