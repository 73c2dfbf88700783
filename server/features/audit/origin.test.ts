import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { recordAudit } from '@/server/db/audit';
import { openDatabase } from '@/server/db/database';
import { insertEvent } from '@/server/db/events';
import { users } from '@/server/db/schema/accounts';
import { Origins } from './origin';
import { selectAudit } from './search';

const database = openDatabase();
database.$client.pragma('foreign_keys = OFF');
const person = (name) => ({ id: name, name });
for (const name of ['first', 'heir'])
  database
    .insert(users)
    .values({ ...person(name), email: name, role: 'member' })
    .run();

const call = (mode, more = {}) => ({
  action: 'call.allowed',
  outcome: 'allow',
  details: { by: 'mode', mode },
  ...more,
});
const refusal = (reason) =>
  call('default', { outcome: 'deny', details: { by: 'mode', mode: 'default', reason } });
const change = (subject, name, more = {}) => ({
  action: 'mode.changed',
  subject,
  person: person(name),
  ...more,
});
const planned = (mode, name, at?) => ({
  action: 'mode.planned',
  subject: `${mode}, once`,
  person: person(name),
  at,
});
const approval = (mode) => [
  {
    category: 'plan',
    action: 'plan.approved',
    person: person('approver'),
    ownerId: undefined,
    at: 'approval',
  },
  change(mode, 'approver', { at: 'approval' }),
];
const handover = { category: 'share', action: 'session.handed_over', ownerId: undefined };

/** Who is named for each of the calls among these entries, oldest first. */
function named(entries, sessionId = randomUUID()) {
  for (const [index, { at = String(index), ...entry }] of entries.entries())
    recordAudit(database, { category: 'decision', subject: '', sessionId, ownerId: 'first', at, ...entry });
  const origins = new Origins(database);
  return selectAudit(database, undefined, entries.length)
    .map((entry) => origins.withResponsible(entry))
    .filter(({ outcome }) => outcome)
    .map(({ responsible }) => responsible?.person.name)
    .reverse();
}

test.each([
  [
    'each change of mode',
    [call('sandbox'), change('default', 'a'), call('default'), change('sandbox', 'b'), call('sandbox')],
    ['first', 'a', 'b'],
  ],
  [
    'a plan with the usual mode after it',
    [change('plan', 'a'), ...approval('sandbox'), call('sandbox')],
    ['a'],
  ],
  [
    'a plan whose next mode was forbidden',
    [planned('sandbox', 'a'), ...approval('default'), call('default')],
    [undefined],
  ],
  [
    'a session that was sent back to planning',
    [
      change('default', 'a'),
      change('plan', 'admin', { at: 'back' }),
      planned('default', 'admin', 'back'),
      ...approval('default'),
      call('default'),
    ],
    ['a'],
  ],
  [
    'a deleted session that was handed over',
    [call('sandbox'), handover, call('sandbox', { ownerId: 'heir' })],
    ['first', 'first'],
  ],
  ['one that was handed over before any call', [handover, call('sandbox', { ownerId: 'heir' })], [undefined]],
  [
    'a switch that outlasts a change of mode',
    [
      change('sandbox, offline', 'a', { action: 'switches.changed', details: { before: 'sandbox' } }),
      change('default, offline', 'b', { details: { before: 'sandbox, offline' } }),
      refusal('the network is switched off for this session'),
      refusal('10.0.0.1 is on a private, loopback or link-local network, which only an admin may name.'),
    ],
    ['a', undefined],
  ],
])('only a person who chose is named, after %s', (_, entries, expected) => {
  expect(named(entries)).toEqual(expected);
});

test('a new owner is not named for the mode that the session started in', () => {
  const payload = JSON.stringify({ type: 'owner.changed', from: person('first'), to: person('heir') });
  const row = { seq: 1, type: 'owner.changed', version: 1, at: '', agentId: 'main', userId: null, payload };
  insertEvent(database, { sessionId: 'handed', ...row });
  expect(named([handover, call('sandbox', { ownerId: 'heir' })], 'handed')).toEqual(['first']);
});
