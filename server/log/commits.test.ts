import { expect, test } from 'vitest';
import { openDatabase } from '@/server/db/database';
import { insertSession } from '@/server/db/sessions';
import { SessionLog } from './session-log';

const notice = (text) => [{ type: 'notice.posted', level: 'info', text }];
const stored = (log) => log.eventsOf('main').map(({ seq, text }) => `${seq} ${text}`);

/** `heard` has each event with what the database held when its listeners were told. */
function threeLogs() {
  const database = openDatabase();
  const client = database.$client;
  // The sessions have no project and no owner.
  client.pragma('foreign_keys = OFF');
  const count = client.prepare('select count(*) from events').pluck();
  const heard = [];
  const logs = ['a', 'b', 'c'].map((id) => {
    const names = { id, projectId: 'p', ownerId: 'u', ref: 'main', branch: id, sandboxId: id };
    const row = insertSession(database, { ...names, mode: 'sandbox', createdAt: '', updatedAt: '' });
    const log = new SessionLog(database, row);
    log.subscribe(({ text }) => heard.push(`${text} ${client.inTransaction ? 'too early' : count.get()}`));
    return log;
  });
  return { client, logs, heard };
}

test('the first is stored at once, and those behind it share a commit before anybody hears', async () => {
  const { logs, heard } = threeLogs();
  const writes = logs.map((log) => log.appendSoon('main', notice(log.sessionId)));
  expect(heard).toEqual(['a 1']);
  await Promise.all(writes);
  expect(heard).toEqual(['a 1', 'b 3', 'c 3']);
});

test("one log's events keep their order and leave no gap, also when another overtakes them", async () => {
  const [log] = threeLogs().logs;
  const writes = ['one', 'two', 'three'].map((text) => log.appendSoon('main', notice(text)));
  log.append('main', notice('urgent'));
  await Promise.all(writes);
  expect(stored(log)).toEqual(['1 one', '2 urgent', '3 two', '4 three']);
  expect(log.seq).toBe(4);
});

test.each(['refused', 'aborted'])('a write that is %s fails alone, and leaves no trace', async (fault) => {
  const { client, logs, heard } = threeLogs();
  const [a, b, c] = logs;
  client.exec(`create trigger refuse before insert on events when new.payload like '%refused%'
    begin select raise(abort, 'It was refused.'); end`);
  const stop = new AbortController();
  const outcomes = Promise.allSettled([
    a.appendSoon('main', notice('first')),
    b.appendSoon('main', notice('before')),
    c.appendSoon('main', notice(fault), stop.signal),
    a.appendSoon('main', notice('behind')),
  ]);
  if (fault === 'aborted') stop.abort(new Error('It was aborted.'));
  const failures = (await outcomes).map(({ reason }) => reason?.message);
  expect(failures).toEqual([undefined, undefined, `It was ${fault}.`, undefined]);
  await c.appendSoon('main', notice('later'));
  expect(logs.map(stored)).toEqual([['1 first', '2 behind'], ['1 before'], ['1 later']]);
  expect(heard).toEqual(['first 1', 'before 2', 'behind 3', 'later 4']);
});
