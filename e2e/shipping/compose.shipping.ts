// What the compose file promises beyond the main job. `npm run test:shipping compose` builds the image and runs this.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { createCertificate } from '@/e2e/support/git-servers';
import {
  freePorts,
  localCaddyfile,
  type Ports,
  PREVIEW_DOMAIN,
  PUBLIC_HOST,
  proxiedSettings,
} from '@/e2e/support/reverse-proxies';
import { until } from '@/e2e/support/until';

const folder = process.env.BERTH_TEST_COMPOSE_DIR;
if (!folder) throw new Error('Run this with: npm run test:shipping compose');

let berth: Berth;
let ports: Ports;
let previewCertificate: string;

async function compose(words: string, env: Record<string, string> = {}): Promise<string> {
  const options = { env: { ...process.env, ...env } };
  return (await promisify(execFile)('docker-compose', words.split(' '), options)).stdout.trim();
}

async function throughCaddy(host: string, path: string, ca: string): Promise<string> {
  const asking = get({ host: '127.0.0.1', port: ports.https, servername: host, path, headers: { host }, ca });
  const answer: IncomingMessage = (await once(asking, 'response'))[0];
  return `${answer.statusCode} ${await text(answer)}`;
}

beforeAll(async () => {
  ports = await freePorts();
  writeFileSync(join(folder, 'proxy', 'Caddyfile'), localCaddyfile(ports));
  const certs = join(folder, 'certs');
  mkdirSync(certs);
  const { cert, key } = createCertificate(certs, `DNS:*.${PREVIEW_DOMAIN}`);
  previewCertificate = cert;
  writeFileSync(join(certs, 'fullchain.pem'), cert);
  writeFileSync(join(certs, 'privkey.pem'), key);
  const env = {
    ...proxiedSettings(ports.https),
    BERTH_PREVIEW_TLS: '/certs/fullchain.pem /certs/privkey.pem',
    BERTH_DRAIN_SECONDS: '8',
    COMPOSE_PROFILES: 'tls',
  };
  berth = await startBerth({ backend: 'docker', env });
});

afterAll(() => berth?.dispose());

test('the server turns healthy, and is not root', async () => {
  await until('health', async () => (await compose('ps --format {{.Health}} berth')) === 'healthy');
  expect(await compose('exec -T berth id -u')).toBe('1000');
  expect(await compose('exec -T berth berth --help')).toContain('serve');
});

test('Caddy serves Berth under a certificate that it got, and previews under the one that it was given', async () => {
  const authority = await compose('exec -T caddy cat /data/caddy/pki/authorities/local/root.crt');
  expect(await throughCaddy(PUBLIC_HOST, '/api/v1/health', authority)).toMatch(/^200 .*docker/);
  const preview = `8080-${'0'.repeat(20)}.${PREVIEW_DOMAIN}`;
  expect(await throughCaddy(preview, '/', previewCertificate)).toMatch(/^401 .*preview is private/s);
});

test('a stop drains the server, which exits with 0', async () => {
  await compose('stop berth');
  expect(await compose('logs berth')).toContain('Berth is stopping');
  expect(await compose('ps --all --format {{.ExitCode}} berth')).toBe('0');
});

test("a wrong DOCKER_GID is answered with the socket's group", async () => {
  await compose('up --detach berth', { DOCKER_GID: '4242' });
  const advice = `group ${process.env.DOCKER_GID}`;
  await until('advice', async () => (await compose('logs berth')).includes(advice));
  expect((await berth.api.request('GET', '/health')).status).toBe(503);
});
