import { expect, test } from 'vitest';
import { openDatabase } from '@/server/db/database';
import { insertSession, updateSession } from '@/server/db/sessions';
import { deleteTerminal, insertTerminal } from '@/server/features/terminals/queries';
import { sessionsQuietSince } from './retention';

test('a session is not quiet while it has a terminal, or just after', () => {
  const database = openDatabase();
  database.$client.pragma('foreign_keys = OFF');
  const [longAgo, since] = ['2020-01-01T00:00:00.000Z', '2021-01-01T00:00:00.000Z'];
  for (const id of ['left', 'used']) {
    const names = { projectId: id, ownerId: 'owner', ref: id, branch: id, sandboxId: id };
    insertSession(database, { id, ...names, mode: 'sandbox', createdAt: longAgo, updatedAt: longAgo });
  }
  insertTerminal(database, { id: 'shell', sessionId: 'used', ownerId: 'owner' });
  updateSession(database, 'used', { updatedAt: longAgo });
  expect(sessionsQuietSince(database, since)).toEqual(['left']);
  deleteTerminal(database, 'shell');
  expect(sessionsQuietSince(database, since)).toEqual(['left']);
});
