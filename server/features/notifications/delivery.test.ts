import { expect, test } from 'vitest';
import { retryDelay } from './outbox';
import { signatureOf } from './post';

test("the signature is that of the Standard Webhooks' published example", () => {
  const secret = ['whsec', 'MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw'].join('_');
  expect(signatureOf(secret, 'msg_p5jXN8AQM9LWM0D4loKWxJek', '1614265330', '{"test": 2432232314}')).toBe(
    'v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=',
  );
});

test('a receiver can lengthen the wait up to an hour, and the ninth failure is the last', () => {
  expect([0, 30_000, Infinity].map((asked) => retryDelay(1, asked))).toEqual([1000, 30_000, 3_600_000]);
  expect([retryDelay(8, 1), retryDelay(9, 1)]).toEqual([15 * 3_600_000, undefined]);
});
