import { expect, onTestFinished, test, vi } from 'vitest';
import { requestLimit } from './request-limit';

test('a user gets 200 requests a second, whatever the others do', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const count = requestLimit();
  for (let made = 0; made < 200; made++) await count('busy');
  await expect(count('busy')).rejects.toMatchObject({ status: 429, code: 'too_many_requests' });
  await expect(count('other')).resolves.toBeUndefined();
  vi.advanceTimersByTime(1001);
  await expect(count('busy')).resolves.toBeUndefined();
});
