import { expect, test } from 'vitest';
import { loggedError } from './logger';

test('a logged error keeps its cause and code, and loses what libraries attach or quote', () => {
  let cause;
  try {
    JSON.parse('private words');
  } catch (error) {
    cause = error;
  }
  const error = Object.assign(new Error('https://me:private@example.com/a.git failed', { cause }), {
    code: 'EFAILED',
    request: { headers: { authorization: 'private' } },
  });
  expect(loggedError(error)).toMatchObject({
    code: 'EFAILED',
    message: 'https://…@example.com/a.git failed',
    cause: { type: 'SyntaxError' },
  });
  expect(JSON.stringify(loggedError(error))).not.toContain('private');
});
