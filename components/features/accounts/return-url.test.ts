import { expect, test } from 'vitest';
import { returnUrl } from './return-url';

const after = (next: string) => returnUrl(`https://berth.test/sign-in?${new URLSearchParams({ next })}`);

test('signing in returns to the page that was asked for', () => {
  expect(after('/sessions/abc?x=1')).toBe('https://berth.test/sessions/abc?x=1');
});

test.each(['//other.test', '/\\other.test', 'https://other.test/', 'javascript:void 0', 'http://'])(
  'signing in does not follow %s off the site',
  (next) => expect(after(next)).toBe('https://berth.test/'),
);
