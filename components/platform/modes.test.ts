import { expect, test } from 'vitest';
import { withModeNames } from './modes';

test("a mode's id in a stored reason is shown as its name", () => {
  expect(withModeNames('by default, the dontAsk mode asks nobody')).toBe(
    'by default, the Don’t ask mode asks nobody',
  );
});
