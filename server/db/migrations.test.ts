import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { packageVersion } from '@/server/platform/package-files';
import { openDatabase } from './database';
import { MIGRATIONS } from './migrations';
import { findSession } from './sessions';

let folder, dataDir, copy;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'berth-migrations-'));
  dataDir = join(folder, 'data');
  copy = join(
    dataDir,
    `berth-before-${packageVersion()}-${readdirSync(MIGRATIONS).filter((name) => name.endsWith('.sql')).length}.db`,
  );
  mkdirSync(dataDir);
  const { $client } = openDatabase(dataDir);
  $client.exec(`
    create table parents (id integer primary key);
    create table children (parent integer references parents on delete cascade);
    insert into parents values (1); insert into children values (1);`);
  $client.close();
});
afterEach(() => rmSync(folder, { recursive: true }));

/** This version's migrations and one more. */
function laterVersion(...statements) {
  const migrations = join(folder, 'later');
  cpSync(MIGRATIONS, migrations, { recursive: true });
  const file = join(migrations, 'meta', '_journal.json');
  const journal = JSON.parse(readFileSync(file, 'utf8'));
  const last = journal.entries.at(-1);
  journal.entries.push({ ...last, idx: last.idx + 1, when: last.when + 1, tag: 'later' });
  writeFileSync(file, JSON.stringify(journal));
  writeFileSync(join(migrations, 'later.sql'), statements.join('--> statement-breakpoint\n'));
  return migrations;
}

/** The migrations that came before the one whose name ends so. */
function versionBefore(name) {
  const migrations = join(folder, 'earlier');
  cpSync(MIGRATIONS, migrations, { recursive: true });
  const file = join(migrations, 'meta', '_journal.json');
  const journal = JSON.parse(readFileSync(file, 'utf8'));
  journal.entries.length = journal.entries.findIndex(({ tag }) => tag.endsWith(name));
  writeFileSync(file, JSON.stringify(journal));
  return migrations;
}

const rows = (file, table) => new Sqlite(file, { readonly: true }).prepare(`select * from ${table}`).all();
const contents = (of) =>
  readdirSync(of)
    .filter((name) => !name.endsWith('-shm'))
    .map((name) => [name, readFileSync(join(of, name)).toString('base64')]);

test('a database is copied before a migration, and not otherwise', () => {
  openDatabase(dataDir).$client.close();
  expect(readdirSync(dataDir)).toEqual(['berth.db']);

  openDatabase(dataDir, laterVersion('alter table parents add name text')).$client.close();
  expect(rows(join(dataDir, 'berth.db'), 'parents')).toEqual([{ id: 1, name: null }]);
  expect(rows(copy, 'parents')).toEqual([{ id: 1 }]);
  expect(statSync(copy).mode & 0o777).toBe(0o600);
});

test('a migration that rebuilds a table keeps the rows that refer to it', () => {
  const rebuild = laterVersion(
    'PRAGMA foreign_keys=OFF',
    'create table rebuilt (id integer primary key)',
    'insert into rebuilt select * from parents',
    'drop table parents',
    'alter table rebuilt rename to parents',
  );
  const { $client } = openDatabase(dataDir, rebuild);
  expect($client.prepare('select * from children').all()).toEqual([{ parent: 1 }]);
  expect($client.pragma('foreign_keys', { simple: true })).toBe(1);
  $client.close();
});

test('a migration that fails leaves a database that the earlier version opens', () => {
  const failing = laterVersion('delete from children', 'alter table absent add name text');
  expect(() => openDatabase(dataDir, failing)).toThrow(/is as it was: no such table: absent/);
  const { $client } = openDatabase(dataDir);
  expect($client.prepare('select * from children').all()).toHaveLength(1);
  $client.close();
});

test('a database from a newer version is refused untouched, also after a crash', () => {
  const { $client } = openDatabase(dataDir, laterVersion('alter table parents add name text'));
  const crashed = join(folder, 'crashed');
  cpSync(dataDir, crashed, { recursive: true });
  $client.close();

  for (const each of [dataDir, crashed]) {
    const before = contents(each);
    expect(() => openDatabase(each)).toThrow(/from a newer version of Berth.*Install that version again/);
    expect(contents(each)).toEqual(before);
  }
});

test("a stored review keeps its pull request's commits and stays untrusted, and other sessions stay trusted", () => {
  const commits = { headCommit: 'head', rulesCommit: 'rules' };
  const { $client } = openDatabase(folder, versionBefore('session_origin_and_trust'));
  $client.pragma('foreign_keys = OFF');
  const insert = $client.prepare(`
    insert into sessions (id, review, project_id, owner_id, ref, branch, sandbox_id, mode, created_at, updated_at)
    values (?, ?, 'shop', 'owner', 'main', 'work', 'box', 'sandbox', '', '')`);
  insert.run('review', JSON.stringify(commits));
  insert.run('plain', null);
  $client.exec(`
    insert into users (id, name, email, created_at, updated_at) values ('owner', 'Owner', 'o@example.com', 0, 0);
    insert into projects (id, name, added_as, default_branch, created_at) values ('shop', 'Shop', 'admin', 'main', '');`);
  $client.close();

  const database = openDatabase(folder);
  expect(findSession(database, 'review')).toMatchObject({
    origin: { kind: 'pull-request', ...commits },
    trusted: false,
  });
  expect(findSession(database, 'plain')).toMatchObject({ origin: null, trusted: true });
  database.$client.close();
});

test('a file that is no database is named, with the remedy', () => {
  writeFileSync(join(dataDir, 'berth.db'), 'Not a database. '.repeat(100));
  expect(() => openDatabase(dataDir)).toThrow(
    /berth\.db cannot be read: file is not a database\. Restore a backup/,
  );
});
