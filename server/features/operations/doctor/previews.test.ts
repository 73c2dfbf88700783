import { afterAll, beforeAll, expect, test } from 'vitest';
import { Agent, fetch as fetchWith } from 'undici';
import { startBerth } from '@/e2e/support/berth';
import { checkPreviews } from './previews';

let berth, site;
// Stands in for wildcard DNS: every name leads to this machine.
const dispatcher = new Agent({
  connect: { lookup: (_name, _options, found) => found(null, [{ address: '127.0.0.1', family: 4 }]) },
});
const network = {
  lookup: async () => {},
  fetch: (url, options) => fetchWith(url, { ...options, dispatcher }),
};

beforeAll(async () => {
  berth = await startBerth({ env: { BERTH_PREVIEW_DOMAIN: 'previews.test' } });
  site = { publicUrl: berth.url, previewDomain: 'previews.test' };
});
afterAll(() => berth?.dispose());

test('a preview domain must resolve, and lead to previews of a server that runs', async () => {
  expect(await checkPreviews(site, true, network)).toBe('*.previews.test leads to Berth.');
  const unknown = { ...network, lookup: () => Promise.reject(new Error('ENOTFOUND')) };
  await expect(checkPreviews(site, true, unknown)).rejects.toThrow('Add a wildcard DNS record');
  await expect(checkPreviews({ ...site, previewDomain: 'other.test' }, true, network)).rejects.toThrow(
    'not as a preview',
  );
  await berth.stop();
  await expect(checkPreviews(site, true, network)).rejects.toThrow(/cannot be reached.*reverse proxy/);
});
