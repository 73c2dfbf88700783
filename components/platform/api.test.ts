import { expect, onTestFinished, test, vi } from 'vitest';
import { api } from './api';

test('requests that are refused together leave for the sign-in once, and a later one tries again', async () => {
  const replace = vi.fn();
  vi.useFakeTimers({ toFake: ['Date'] });
  vi.stubGlobal('location', { pathname: '/inbox', search: '', replace });
  vi.stubGlobal('fetch', async () => new Response(null, { status: 401 }));
  onTestFinished(() => void vi.useRealTimers().unstubAllGlobals());
  const refused = () => expect(api.send('POST', '/sessions')).rejects.toMatchObject({ status: 401 });

  await Promise.all([refused(), refused(), refused()]);
  expect(replace.mock.calls).toEqual([['/sign-in?next=%2Finbox']]);
  vi.advanceTimersByTime(5000);
  await refused();
  expect(replace).toHaveBeenCalledTimes(2);
});

test('the fields in a refusal are named in words', async () => {
  const message = 'baseUrl: It cannot be empty; privateHosts.0: It must be text';
  vi.stubGlobal('fetch', async () =>
    Response.json({ error: { code: 'invalid_request', message } }, { status: 400 }),
  );
  onTestFinished(() => void vi.unstubAllGlobals());
  await expect(api.send('POST', '/models')).rejects.toThrow(
    'Base URL: It cannot be empty; Private hosts 1: It must be text',
  );
});
