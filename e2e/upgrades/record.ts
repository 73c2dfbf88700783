// Records this version's data folder, backup and API in `releases`. See docs/testing.md.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';
import { startScriptedModel } from '@/e2e/model/scripted-model';
import { startBerth } from '@/e2e/support/berth';
import { runBerth } from '@/e2e/support/berth-command';
import { packageVersion } from '@/server/platform/package-files';
import { playEveryEvent } from './every-event';
import { FILES, RELEASES } from './releases';

/** What every start makes anew. */
const LEFT_OUT = [
  'data/reserve',
  'data/control',
  '*-shm',
  'data/sandboxes/*/writable',
  'data/sandboxes/*/read-only',
];

const folder = join(RELEASES, packageVersion());
if (existsSync(folder) && !process.argv.includes('--replace')) {
  console.error(
    `${folder} exists. Raise the version in package.json, or pass --replace if it was never released.`,
  );
  process.exit(1);
}

const model = await startScriptedModel();
const berth = await startBerth({ model });
try {
  const facts = await playEveryEvent(berth, model);
  model.assertClean();
  const api = await (await berth.api.request('GET', '/openapi.json')).text();
  const backup = await runBerth(berth, ['backup', '-']);
  if (backup.code !== 0) throw new Error(backup.stderr);
  await berth.kill();
  // Without write-ahead logs, which repeat pages, the archive is smaller.
  for (const name of ['berth.db', 'search.db'])
    new Sqlite(join(berth.dataDir, name)).exec('pragma wal_checkpoint').close();

  const options = [
    '--owner=0',
    '--group=0',
    '--numeric-owner',
    ...LEFT_OUT.map((name) => `--exclude=${name}`),
  ];
  const data = execFileSync('tar', ['-c', ...options, '-C', berth.folder, 'data'], { maxBuffer: 2 ** 28 });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, FILES.data), gzipSync(data, { level: 9 }));
  writeFileSync(join(folder, FILES.backup), backup.bytes);
  writeFileSync(join(folder, FILES.facts), gzipSync(JSON.stringify(facts), { level: 9 }));
  writeFileSync(join(folder, FILES.api), gzipSync(api, { level: 9 }));
  console.log(`Recorded ${folder}`);
} finally {
  await berth.dispose();
  await model.close();
}
