// Starts Chromium with the sandbox's network and no more.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { request } from 'node:http';
import { dirname, join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { promisify } from 'node:util';
import { type Browser, chromium } from 'playwright-core';
import { type BrowserSetup, CHROMIUM_PATHS } from '@/lib/executor/browser';
import { SCRATCH } from '@/lib/executor/operation';

export async function launch({ chromium: brought, proxy, authorities }: BrowserSetup): Promise<Browser> {
  const executablePath = brought ?? CHROMIUM_PATHS.find((path) => existsSync(path));
  if (!executablePath)
    throw new Error(
      "This sandbox's image has none. A maintainer can add Debian's chromium-headless-shell to it.",
    );
  // Nothing of a visit stays on the volume.
  const home = await mkdtemp(join(SCRATCH, 'berth-browser-'));
  process.on('exit', () => rmSync(home, { recursive: true, force: true }));
  const certutil = brought ? join(dirname(brought), 'certutil') : '/usr/bin/certutil';
  if (authorities && existsSync(certutil)) await trust(authorities, certutil, home);
  // By itself Chromium would also go straight to link-local addresses, which `<-loopback>` forbids.
  const bypass = ['<-loopback>', '*.localhost', ...(proxy?.bypass ?? [])].map((host) =>
    host.includes(':') ? `[${host}]` : host,
  );
  return chromium.launch({
    executablePath,
    timeout: 0,
    env: {
      HOME: home,
      LANG: 'C.UTF-8',
      ...(brought && { FONTCONFIG_FILE: join(dirname(brought), 'fonts.conf') }),
    },
    args: [
      '--allow-insecure-localhost',
      ...(proxy ? [`--proxy-server=${proxy.url}`, `--proxy-bypass-list=${bypass.join(';')}`] : []),
    ],
  });
}

/** Chromium takes further authorities only from an NSS database in its home folder. */
async function trust(authorities: string, certutil: string, home: string): Promise<void> {
  const bare = (pem: string): string => pem.replace(/\s/g, '');
  const known = new Set(rootCertificates.map(bare));
  const all = (await readFile(authorities, 'utf8')).match(
    /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g,
  );
  const folder = join(home, '.pki/nssdb');
  const run = (...args: string[]) => promisify(execFile)(certutil, ['-d', `sql:${folder}`, ...args]);
  await mkdir(folder, { recursive: true });
  await run('-N', '--empty-password');
  for (const [index, pem] of (all ?? []).entries()) {
    if (known.has(bare(pem))) continue;
    await writeFile(join(home, 'authority.pem'), pem);
    await run('-A', '-t', 'C,,', '-n', `authority-${index}`, '-i', join(home, 'authority.pem'));
  }
}

/**
 * Chromium waits half a minute at most for a proxy's tunnel, which is too little for a person to answer. This waits
 * for as long as it takes, and the answer then holds for Chromium too.
 */
export async function awaitPermission(url: URL, { proxy }: BrowserSetup): Promise<void> {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  if (!proxy || url.protocol !== 'https:' || proxy.bypass.includes(host) || host.endsWith('.localhost'))
    return;
  const asking = request(proxy.url, { method: 'CONNECT', path: `${url.hostname}:${url.port || 443}` });
  const [, socket] = await once(asking.end(), 'connect');
  socket.destroy();
}
