import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { AccessChanges } from '@/server/auth/access-changes';
import { OidcConfiguration } from '@/server/auth/oidc/configuration';
import { openDatabase } from '@/server/db/database';
import { savePolicy } from '@/server/db/policies';
import { saveVariable } from '@/server/db/project-variables';
import { mcpServers } from '@/server/db/schema/mcp';
import { projects } from '@/server/db/schema/projects';
import { forgeFeature } from '@/server/features/forge';
import { saveForge } from '@/server/features/forge/settings';
import { webhooksFeature } from '@/server/features/webhooks';
import { incomingWebhooks } from '@/server/features/webhooks/tables';
import { LiveRoutes } from '@/server/http/socket/live-routes';
import { readSettings } from '@/server/platform/settings';
import { openVault } from '@/server/platform/vault';
import { secretFor } from '@/server/projects/credentials';
import { scannerFor, withoutKeys } from './scanner';

// Keys are put together here, so that no scanner takes this file for a leak.
const filler = (length) => ['aB3dE6gH9', 'jK2mN5pQ8', 'sT1vW4yZ7'].join('').repeat(8).slice(0, length);
const BEGIN = '-----BEGIN OPENSSH PRIVATE KEY-----';

const folder = mkdtempSync(join(tmpdir(), 'berth-scanner-'));
afterAll(() => rmSync(folder, { recursive: true }));
const [database, vault] = [openDatabase(), openVault(folder)];
const settings = readSettings({ ANTHROPIC_API_KEY: 'key-of-the-model' }, folder);

const git = secretFor({ remote: { protocol: 'https' } }, 'token-for-git', () => '');
const names = { id: 'shop', name: 'Shop', defaultBranch: 'main', createdAt: '' };
const credential = vault.seal(JSON.stringify(git));
database
  .insert(projects)
  .values({ ...names, addedAs: 'admin', credential })
  .run();
for (const [name, value] of Object.entries({
  STRIPE_KEY: vault.seal('marmalade skies'),
  ACCOUNT: vault.seal(`{\n"type": "service_account",\n"id": "${filler(17).toLowerCase()}"\n}`),
  UNREADABLE: 'sealed with another key',
}))
  saveVariable(database, { projectId: 'shop', name, secret: true, value });
saveVariable(database, { projectId: 'shop', name: 'REGION', secret: false, value: 'europe-north' });
saveForge(database, { projectId: 'shop', kind: 'github', apiUrl: '', token: vault.seal('token-for-pulls') });
database
  .insert(incomingWebhooks)
  .values({ projectId: 'shop', secret: vault.seal('secret-for-webhooks'), forReviews: false })
  .run();
const sealedSecrets = {
  Authorization: vault.seal('Bearer token-for-mcp'),
  NODE_ENV: vault.seal('production'),
};
database.insert(mcpServers).values({ id: 'a', name: 'a', launch: {}, sealedSecrets }).run();
const provider = {
  name: 'Okta',
  issuer: 'https://login.example.com',
  clientId: 'berth',

  authentication: 'basic',
  sealedSecret: vault.seal('secret-for-sign-on'),
};
savePolicy(database, { topic: 'oidc' }, { provider });
const core = { database, vault, settings, live: new LiveRoutes(database, new AccessChanges()) };
const secretSources = [forgeFeature, webhooksFeature].map((feature) => feature(core).secrets);
const scanner = scannerFor({ database, vault, settings, secretSources }, 'shop');

test('the sign-on secret is read from where signing on keeps it', () => {
  expect(new OidcConfiguration(database, vault, '').client().clientSecret).toBe('secret-for-sign-on');
});

test.each([
  ['const key = "marmalade skies";', "the project's variable STRIPE_KEY"],
  [btoa('ann:marmalade skies'), "the project's variable STRIPE_KEY"],
  [`  "id": "${filler(17).toLowerCase()}"`, "the project's variable ACCOUNT"],
  ['token-for-git', "the project's git token"],
  ['token-for-pulls', "the project's token for pull requests"],
  ['secret-for-webhooks', "the project's webhook secret"],
  ['token-for-mcp', "an MCP server's secret"],
  ['key-of-the-model', "a model's key"],
  ['secret-for-sign-on', 'the single sign-on secret'],
  [`token = "ghp_${filler(36)}"`, 'GitHub token'],
  [`密钥是glpat-${filler(20)}。`, 'GitLab token'],
  [`sk-ant-api03-${filler(40)}`, 'Anthropic key'],
  [`sk_live_${filler(24)}`, 'Stripe key'],
  [`AKIA${'Q7'.repeat(8)}`, 'AWS access key'],
  [`"${BEGIN}\\n${filler(70)}\\n"`, 'private key'],
  [`postgres://ann:${'orchid-garden'}@db.shop.com/shop`, 'password in a URL'],
  [`curl -u ann:${filler(14)} https://shop.com`, 'password in a command'],
  [`aws_secret_access_key = ${filler(40)}`, 'secret'],
  [`password: '${filler(12)}'`, 'password'],
])('%j is found and hidden', async (line, kind) => {
  expect(await scanner.find(`one\r\n\n${line}\nfour\n`, 'src/a.ts')).toEqual([{ line: 3, kind }]);
  expect(await scanner.redact(line)).toContain('[redacted]');
});

test.each([
  'password = getPassword(); token: string; const secret = process.env.JWT_SECRET_V2;',
  'password: "changeme", token: "test-token-12345", apiKey: "your-api-key-here", pass: "Passw0rd123"',
  'passphrase = "correct horse battery staple"; secretName = "prod-db-credentials-v2"',
  'postgres://app:apppass99@db:5432/shop https://user:password@shop.com https://ann:${PASS}@shop.com',
  'https://ann:hunter22x@git.example.com/a.git http://host.com:8080/a@b',
  `AKIAIOSFODNN7EXAMPLE ghp_${'x'.repeat(36)} sk-ant-your-key-goes-here`,
  'sk-learn-0-compatible-estimators berth_model_reply_seconds_bucket_for_the_slow_ones',
  `if (pem.startsWith('${BEGIN}')) return parseOpenSshPrivateKeyFromItsArmouredTextualForm(pem);`,
  `integrity: "sha512-${filler(86)}==", cacheKey: "${filler(30)}", publicKey: "${filler(44)}"`,
  String.raw`"dbKey: key,\n\t\t\t\ttsKey: key,\n\t\t\t\tfield: 1"`,
  'p.memo({cancel:y,handleKey:x,a1:b2,C3:d4}),[y,x]);return',
  '\uFFFDPW=aB\uFFFD3d\x01E6\uFFFD\uFFFDgH9\x1FjK2\uFFFD',
  'passwd: `root:x:0:0::/root:/usr/sbin/nologin`',
  'NODE_ENV=production in europe-north\n"type": "service_account",',
])('%j is no finding', async (text) => {
  expect(await scanner.find(text, 'src/a.ts')).toEqual([]);
});

test("a file's name counts: any password in a .env file is found, and no hash in a lock file", async () => {
  const [env, hash] = ['DB_PASSWORD=orchidgarden\nOTHER_PASSWORD=changeme', `auth-token: ${filler(40)}`];
  expect(await scanner.find(env, 'api/.env')).toEqual([{ line: 1, kind: 'password' }]);
  expect(await scanner.find(env, '.env.example')).toEqual([]);
  expect(await scanner.find(hash, 'pnpm-lock.yaml')).toEqual([]);
  expect(await scanner.find(hash, 'config.yaml')).toHaveLength(1);
});

test('a long text has each finding once, on its line', async () => {
  const found = await scanner.find(`nothing\nuse ghp_${filler(36)}\n`.repeat(8000));
  expect(found.map(({ line }) => line)).toEqual(Array.from({ length: 8000 }, (_, at) => 2 * at + 2));
});

test('a record loses its keys, and nothing that a command does', () => {
  expect(withoutKeys(`TOKEN=ghp_${filler(36)} deploy; echo password: x; rm -r a`)).toBe(
    'TOKEN=[redacted] deploy; echo password: x; rm -r a',
  );
  expect(withoutKeys(`TOKEN=${filler(60)};reboot`)).toContain(';reboot');
});
