import { expect, test } from 'vitest';
import { forgeChanges } from './forge';
import { mcpServerDraft } from './mcp';
import { newEndpoint } from './models';
import { oidcChange } from './oidc';
import { gitCredential } from './projects';
import { variableDraft } from './variables';

test.each([
  ['a variable', (value) => variableDraft.parse({ value }).value],
  ['a git token', (token) => gitCredential.parse(token)],
  ['a git token with a name', (token) => gitCredential.parse({ token, username: 'ann' }).token],
  ["a forge's token", (token) => forgeChanges.shape.token.parse(token)],
  ["a model's key", (key) => newEndpoint.shape.apiKey.parse(key)],
  ["an MCP server's secret", (KEY) => mcpServerDraft.shape.secrets.parse({ KEY }).KEY],
  ['the sign-on secret', (secret) => oidcChange.shape.clientSecret.parse(secret)],
])('%s loses what was copied along with it', (_, stored) => {
  for (const pasted of ['a-secret\n', ' a-secret \r\n']) expect(stored(pasted)).toBe('a-secret');
});

test('a key of several lines stays whole, and so does a variable that is no secret', () => {
  expect(variableDraft.parse({ value: 'first\nsecond\n' }).value).toBe('first\nsecond\n');
  expect(variableDraft.parse({ value: ' as typed\n', secret: false }).value).toBe(' as typed\n');
});
