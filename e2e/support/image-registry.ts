// The Distribution registry on loopback, behind one login.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from './listen';
import { until } from './until';

export const REGISTRY_LOGIN = { username: 'puller', password: 'a registry password' };
/** The registry takes only bcrypt, which Node does not have. */
const PASSWORD_HASH = '$2b$04$abcdefghijklmnopqrstuuR6lVkwkiDKkZngycuOqgCcGEpGNxN.u';

export interface ImageRegistry {
  /** With its port. */
  host: string;
  close(): Promise<void>;
}

export async function startImageRegistry(): Promise<ImageRegistry> {
  const folder = mkdtempSync(join(tmpdir(), 'berth-registry-'));
  const host = `127.0.0.1:${await freePort()}`;
  const config = {
    version: '0.1',
    http: { addr: host },
    storage: { filesystem: { rootdirectory: join(folder, 'images') } },
    auth: { htpasswd: { realm: 'tests', path: join(folder, 'logins') } },
  };
  writeFileSync(join(folder, 'logins'), `${REGISTRY_LOGIN.username}:${PASSWORD_HASH}\n`);
  writeFileSync(join(folder, 'config.yml'), JSON.stringify(config));
  const options = { cwd: folder, env: { PATH: process.env.PATH }, stdio: 'ignore' } as const;
  const registry = spawn('docker-registry', ['serve', 'config.yml'], options);
  await once(registry, 'spawn');
  const ended = once(registry, 'exit');
  await until('the registry', () => fetch(`http://${host}/v2/`).catch(() => undefined));
  return {
    host,
    async close() {
      registry.kill();
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
