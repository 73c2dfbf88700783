// Real nginx and Caddy, on the files in docker/proxy/. Only ports, paths and Caddy's issuer are changed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { findProgram } from '@/scripts/processes.mjs';
import { packageFile } from '@/server/platform/package-files';
import { createCertificate } from './git-servers';
import { freePort } from './listen';
import { until } from './until';

/** The names in the documentation. Nothing looks them up: clients are pointed at 127.0.0.1. */
export const PUBLIC_HOST = 'berth.example.com';
export const PREVIEW_DOMAIN = 'berth-previews.example';

export interface Ports {
  https: number;
  http: number;
}

interface Site extends Ports {
  folder: string;
  upstream: string;
  certificate: string;
  key: string;
}

interface Launch {
  args: string[];
  env: Record<string, string>;
}

export function proxiedSettings(port: number): { BERTH_PUBLIC_URL: string; BERTH_PREVIEW_DOMAIN: string } {
  return { BERTH_PUBLIC_URL: `https://${PUBLIC_HOST}:${port}`, BERTH_PREVIEW_DOMAIN: PREVIEW_DOMAIN };
}

function shipped(name: string, changes: Record<string, string>): string {
  let text = readFileSync(packageFile('docker', 'proxy', name), 'utf8');
  for (const [old, replacement] of Object.entries(changes)) {
    if (!text.includes(old)) throw new Error(`docker/proxy/${name} no longer has "${old}".`);
    text = text.replace(old, replacement);
  }
  return text;
}

/** With `local_certs` it asks no certificate authority. */
export function localCaddyfile({ https, http }: Ports): string {
  const options = [
    'local_certs',
    'admin off',
    'default_bind 127.0.0.1',
    `http_port ${http}`,
    `https_port ${https}`,
  ];
  return shipped('Caddyfile', { skip_install_trust: ['skip_install_trust', ...options].join('\n\t') });
}

function caddy(site: Site): Launch {
  const file = join(site.folder, 'Caddyfile');
  writeFileSync(file, localCaddyfile(site));
  const env = { BERTH_UPSTREAM: site.upstream, BERTH_PREVIEW_TLS: `${site.certificate} ${site.key}` };
  return { args: ['run', '--config', file], env: { ...proxiedSettings(site.https), ...env } };
}

function nginx(site: Site): Launch {
  const server = shipped('nginx.conf', {
    'listen 80': `listen 127.0.0.1:${site.http}`,
    'listen 443': `listen 127.0.0.1:${site.https}`,
    '127.0.0.1:3000': site.upstream,
    '/etc/ssl/berth/fullchain.pem': site.certificate,
    '/etc/ssl/berth/privkey.pem': site.key,
  });
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((use) => `${use}_temp_path ${use};`);
  const main = `daemon off; pid nginx.pid; events {} http { access_log off; ${paths.join(' ')}\n${server} }`;
  writeFileSync(join(site.folder, 'nginx.conf'), main);
  return { args: ['-p', site.folder, '-c', 'nginx.conf', '-e', 'stderr'], env: {} };
}

export async function freePorts(): Promise<Ports> {
  return { https: await freePort(), http: await freePort() };
}

/** Gives the function that stops it. */
export async function startProxy(name: string, ports: Ports, berthUrl: string): Promise<() => Promise<void>> {
  const program = findProgram(name);
  if (!program) throw new Error(`This test needs ${name}, from Debian's package.`);
  const folder = mkdtempSync(join(tmpdir(), 'berth-proxy-'));
  const { file, key } = createCertificate(folder, `DNS:*.${PREVIEW_DOMAIN}`);
  const site = { ...ports, folder, upstream: new URL(berthUrl).host, certificate: file, key: `${file}.key` };
  writeFileSync(site.key, key);

  const { args, env } = (name === 'nginx' ? nginx : caddy)(site);
  const proxy = spawn(program, args, { env: { HOME: folder, ...env }, stdio: ['ignore', 'ignore', 'pipe'] });
  const closed = once(proxy, 'close');
  let output = '';
  proxy.stderr.on('data', (chunk) => (output += chunk));
  async function stop(): Promise<void> {
    proxy.kill();
    await closed;
    rmSync(folder, { recursive: true, force: true });
  }
  await until(`${name} to answer`, () => {
    if (proxy.exitCode !== null) throw new Error(`${name} exited:\n${output}`);
    return shakesHands(ports.https);
  }).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  return stop;
}

async function shakesHands(port: number): Promise<boolean> {
  const socket = connect({ host: '127.0.0.1', port, servername: PUBLIC_HOST, rejectUnauthorized: false });
  return once(socket, 'secureConnect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
