import { expect, test } from 'vitest';
import { privacyOf } from './private-hosts';

test.each([
  ['10.0.0.5', [], 'likely'],
  ['10.0.0.5', ['10.0.0.0/8'], undefined],
  ['8.8.8.8', [], undefined],
  ['localhost', [], 'likely'],
  ['localhost', ['127.0.0.1'], undefined],
  ['wiki', [], 'likely'],
  ['db.internal', ['db.internal:5432'], 'likely'],
  ['git.corp.example', ['127.0.0.1'], 'possible'],
  ['git.corp.example', ['*.corp.example'], undefined],
])('without a lookup, that %s is refused as private under %j is %s', async (host, named, expected) => {
  expect(await privacyOf({ host, port: 443 }, named)).toBe(expected);
});
