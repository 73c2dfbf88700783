import { expect, onTestFinished, test, vi } from 'vitest';
import { api } from './api';

test('requests that are refused together leave for the sign-in once, and a later one tries again', async () => {
  const replace = vi.fn();
  vi.useFakeTimers({ toFake: ['Date'] });
  vi.stubGlobal('location', { pathname: '/inbox', search: '', replace });
  vi.stubGlobal('fetch', async () => new Response(null, { status: 401 }));
  onTestFinished(() => void vi.useRealTimers().unstubAllGlobals());
  const refused = () => expect(api.post('/sign-out')).rejects.toMatchObject({ status: 401 });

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
  await expect(api.post('/deploy-keys')).rejects.toThrow(
    'Base URL: It cannot be empty; Private hosts 1: It must be text',
  );
});

test('parameters are escaped, and those that are not set are left out', async () => {
  const fetch = vi.fn(async (_url: string) => Response.json({ events: [], more: false }));
  vi.stubGlobal('fetch', fetch);
  onTestFinished(() => void vi.unstubAllGlobals());
  await api.get('/sessions/{id}/events', { id: 'a/b?', query: { agentId: 'x&y', before: undefined } });
  expect(fetch.mock.calls[0]?.[0]).toBe('/api/v1/sessions/a%2Fb%3F/events?agentId=x%26y');
});

test('a page that a proxy sends in place of the answer is an error that says what to do', async () => {
  vi.stubGlobal('fetch', async () => new Response('<html>'));
  onTestFinished(() => void vi.unstubAllGlobals());
  await expect(api.get('/me')).rejects.toThrow('Reload the page');
});
