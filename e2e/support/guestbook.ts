// A small web application that needs Postgres, and the registry that its driver comes from.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { packageFile } from '@/server/platform/package-files';
import { listen } from './listen';
import { postgresImage } from './postgres-image';
import type { Files } from './repository';

/** Not the address that a sandbox keeps for itself. */
export const REGISTRY_HOST = '127.0.0.2';

export interface Guestbook {
  files: Files;
  /** How often the driver has been downloaded. */
  downloads(): number;
  close(): void;
}

const SOURCES: Files = {
  '.gitignore': 'node_modules\n',
  '.npmrc': 'audit=false\nfund=false\nupdate-notifier=false\n',
  'database.js': `import postgres from 'postgres';

export const sql = postgres('postgres://guestbook:local-password@localhost:5432/guestbook', { onnotice() {} });
`,
  'migrate.js': `import { sql } from './database.js';

await sql\`create table if not exists guests (name text primary key)\`;
await sql\`insert into guests values ('Ada'), ('Grace') on conflict do nothing\`;
await sql.end();
`,
  'page.js': `import { sql } from './database.js';

export async function page() {
  const guests = await sql\`select name from guests order by name\`;
  const heading = 'Guestbook';
  const items = guests.map(({ name }) => \`<li>\${name}</li>\`).join('');
  return \`<!doctype html><title>Guestbook</title><h1>\${heading}</h1><ul>\${items}</ul>\`;
}
`,
  'server.js': `import { createServer } from 'node:http';
import { page } from './page.js';

createServer(async (_request, response) => {
  response.setHeader('content-type', 'text/html').end(await page());
}).listen(3000, () => console.log('The guestbook is open'));
`,
  'page.test.js': `import assert from 'node:assert';
import { after, test } from 'node:test';
import { sql } from './database.js';
import { page } from './page.js';

after(() => sql.end());

test('the page lists the guests', async () => {
  assert.match(await page(), /<li>Ada<.li><li>Grace<.li>/);
});
`,
};

const SCRIPTS = {
  migrate: 'node migrate.js',
  start: 'node server.js',
  test: 'docker compose up -d --wait && npm run migrate && node --test',
};

function composeFile(image: string): string {
  return `services:
  db:
    image: ${image}
    environment:
      POSTGRES_USER: guestbook
      POSTGRES_PASSWORD: local-password
    ports:
      - "5432:5432"
    healthcheck:
      test: pg_isready --host localhost
      interval: 1s
      retries: 60
`;
}

export async function startGuestbook(): Promise<Guestbook> {
  const image = await postgresImage();
  const { version } = JSON.parse(
    readFileSync(packageFile('node_modules', 'postgres', 'package.json'), 'utf8'),
  );
  const tarball = execFileSync('tar', ['-cz', '-C', packageFile('node_modules'), 'postgres']);
  let downloads = 0;
  const registry = createServer((_request, response) => {
    downloads++;
    response.end(tarball);
  });
  const resolved = `http://${REGISTRY_HOST}:${await listen(registry, REGISTRY_HOST)}/postgres.tgz`;
  const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
  const root = { name: 'guestbook', dependencies: { postgres: version } };
  const packages = { '': root, 'node_modules/postgres': { version, resolved, integrity } };
  return {
    files: {
      ...SOURCES,
      'package.json': JSON.stringify({ ...root, type: 'module', scripts: SCRIPTS }, null, 2),
      'package-lock.json': JSON.stringify({ name: root.name, lockfileVersion: 3, packages }, null, 2),
      'compose.yaml': composeFile(image),
    },
    downloads: () => downloads,
    close: () => registry.close().closeAllConnections(),
  };
}
