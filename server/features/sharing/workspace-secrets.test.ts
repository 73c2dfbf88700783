import { expect, test } from 'vitest';
import { orAbort } from '@/server/platform/abort';
import { readEnvFiles } from './workspace-secrets';

test('a sandbox that does not answer in time is named as the cause', async () => {
  const silent = { call: (_operation, _input, { signal }) => orAbort(new Promise<never>(() => {}), signal) };
  expect(await readEnvFiles(silent, 10)).toEqual({
    texts: [],
    warnings: [expect.stringContaining('did not give them within 0.01 s')],
  });
});
