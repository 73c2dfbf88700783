import { expect, test } from 'vitest';
import { z } from 'zod';
import { validate } from '@/server/http/input';

test.each([
  [z.string(), undefined, 'It is missing'],
  [z.string().trim().min(1), ' ', 'It cannot be empty'],
  [z.string().max(2000), 'x'.repeat(2001), 'It must have at most 2,000 characters'],
  [z.array(z.string()).max(1), ['a', 'b'], 'It must have at most 1 item'],
  [z.int(), 1.5, 'It must be a whole number'],
  [z.number().positive(), 0, 'It must be more than 0'],
  [z.email(), 'ann', 'It must be an email address, such as name@example.com'],
  [z.string().regex(/^a+$/), 'b', 'It does not have the right form'],
  [z.string().regex(/^a+$/, 'Only the letter a'), 'b', 'Only the letter a'],
  [z.enum(['a', 'b', 'c']), 'd', 'It must be "a", "b" or "c"'],
  [z.strictObject({}), { extra: 1 }, 'It has no field "extra"'],
])('a refusal is in plain words (%#)', (schema, value, words) => {
  expect(() => validate(z.object({ field: schema }), { field: value }, 'The body')).toThrow(
    `field: ${words}`,
  );
});
