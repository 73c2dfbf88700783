import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { IndexFile } from '@/server/features/search/index-file';
import { openDatabase } from './database';
import { eraseAtStart } from './erasing';
import { insertEvent } from './events';
import { deleteProject } from './projects';
import { projects } from './schema/projects';
import { deleteSession, insertSession } from './sessions';
import { saveUser } from './users';

const WORDS = ['aardvark', 'bandicoot', 'capybara'];
let folder, database;

const wordsOnDisk = (prefix = 'berth') => {
  const files = readdirSync(folder).filter((name) => name.startsWith(prefix));
  const bytes = files.map((name) => readFileSync(join(folder, name), 'latin1')).join();
  return [...WORDS, 'dugong'].filter((word) => bytes.includes(word));
};

/** Each word is a session, and their events share pages. */
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'berth-erasing-'));
  database = openDatabase(folder);
  eraseAtStart(database.$client);
  database.transaction(() => {
    saveUser(database, { id: 'owner', name: 'Owner', email: 'owner@example.com', role: 'member' });
    const times = { createdAt: '', updatedAt: '' };
    const project = { id: 'project', name: 'dugong', addedAs: 'admin', defaultBranch: 'main', ...times };
    database.insert(projects).values(project).run();
    const names = { projectId: 'project', ownerId: 'owner', ref: '', branch: '', sandboxId: '' };
    for (const id of WORDS) insertSession(database, { id, ...names, mode: 'sandbox', ...times });
    for (let seq = 0; seq < 1500; seq++) {
      const sessionId = WORDS[(seq * seq + (seq >> 2)) % 3];
      const payload = `${sessionId} `.repeat(1 + ((seq * 37) % (seq % 50 === 0 ? 2000 : 60)));
      insertEvent(database, {
        sessionId,
        seq,
        type: '',
        version: 1,
        at: '',
        agentId: '',
        userId: null,
        payload,
      });
    }
  });
});
afterEach(() => {
  database.$client.close();
  rmSync(folder, { recursive: true });
});

test('what is deleted is gone from the file, its log and the copy from before an upgrade', async () => {
  database.$client.prepare('vacuum into ?').run(join(folder, 'berth-before-0.2.0-2.db'));
  for (const [index, id] of WORDS.entries()) {
    deleteSession(database, id);
    await expect.poll(wordsOnDisk).toEqual([...WORDS.slice(index + 1), 'dugong']);
  }
  database.transaction(() => deleteProject(database, 'project'));
  await expect.poll(wordsOnDisk).toEqual([]);
});

test('what an earlier version deleted is gone after a start', () => {
  database.$client.exec(
    "pragma secure_delete = OFF; pragma application_id = 0; delete from sessions where id = 'aardvark'",
  );
  expect(wordsOnDisk()).toContain('aardvark');
  eraseAtStart(database.$client);
  expect(wordsOnDisk()).toEqual(['bandicoot', 'capybara', 'dugong']);
});

test('a deletion does not wait for a reader, and is erased once that has gone', async () => {
  const reader = new Sqlite(join(folder, 'berth.db'), { readonly: true });
  reader.exec('begin; select count(*) from events');
  deleteSession(database, 'aardvark');
  await Promise.resolve();
  expect(reader.prepare('select count(*) from sessions').pluck().get()).toBe(3);
  reader.close();
  await expect.poll(wordsOnDisk, { timeout: 10_000 }).not.toContain('aardvark');
});

test.each(['at once', 'at the next start'])("a session's words leave the search index %s", (when) => {
  let index = new IndexFile(folder);
  for (let seq = 1; seq <= 60; seq++) index.add(`${seq % 3}`, [{ seq, tokens: [WORDS[seq % 3]] }], seq);
  for (const [id, left] of [
    ['0', ['bandicoot', 'capybara']],
    ['1', ['capybara']],
  ]) {
    index.remove(id);
    if (when === 'at once') while (index.eraseSome());
    else {
      index.close();
      index = new IndexFile(folder);
    }
    expect(wordsOnDisk('search')).toEqual(left);
  }
  expect(index.find('"capybara"', ['2'], 1000, 100)).toHaveLength(20);
  index.close();
});
