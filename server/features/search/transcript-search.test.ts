import { expect, test } from 'vitest';
import { openDatabase } from '@/server/db/database';
import { insertSession } from '@/server/db/sessions';
import { SessionLog } from '@/server/log/session-log';
import { logLengths } from './transcript-search';

test("each session has its own log's length, the oldest first", () => {
  const database = openDatabase();
  database.$client.pragma('foreign_keys = OFF');
  for (const [id, length, year] of [
    ['a', 3, 2022],
    ['b', 0, 2021],
    ['c', 1, 2023],
  ]) {
    const at = `${year}-01-01T00:00:00.000Z`;
    const names = { projectId: id, ownerId: 'owner', ref: id, branch: id, sandboxId: id };
    const row = insertSession(database, { id, ...names, mode: 'sandbox', createdAt: at, updatedAt: at });
    const notices = Array.from({ length }, () => ({ type: 'notice.posted', level: 'info', text: 'News.' }));
    new SessionLog(database, row).append('main', notices);
  }
  expect(logLengths(database)).toEqual([
    { id: 'b', seq: 0 },
    { id: 'a', seq: 3 },
    { id: 'c', seq: 1 },
  ]);
});
