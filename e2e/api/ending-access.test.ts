import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { drizzle } from 'drizzle-orm/better-sqlite3';
import { beforeAll, expect, test } from 'vitest';
import { auditTrail } from '@/e2e/support/audit-trail';
import { addPerson, signInAs } from '@/e2e/support/people';
import { sharedBerth } from '@/e2e/support/shared-berth';

const { berth } = await sharedBerth();
let admin, projectId, owner, sessionId, bystander;

const open = (openToProject) =>
  owner.api.request('PATCH', `/sessions/${sessionId}/access`, { openToProject });

beforeAll(async () => {
  admin = berth.api;
  projectId = await admin.createProject();
  owner = await addPerson(admin, { name: 'Owner', projectId });
  sessionId = await owner.api.createSession(projectId);
  bystander = await owner.api.stream(sessionId);
});

const member = ({ id }) => `/projects/${projectId}/members/${id}`;
const disable = ({ id }) => admin.request('PATCH', `/users/${id}`, { disabled: true });
const leave = (person) => admin.request('DELETE', member(person));

test.each([
  ['disabling a user', 'token', 4401, disable],
  ['disabling a user', 'cookie', 4401, disable],
  ['revoking it', 'token', 4401, ({ tokenId }) => admin.request('DELETE', `/tokens/${tokenId}`)],
  ['signing out', 'cookie', 4401, (_person, cookie) => berth.as().request('POST', '/sign-out', {}, cookie)],
  ['resetting a password', 'cookie', 4401, (person) => signInAs(admin, person)],
  [
    'resetting a password',
    'token',
    4401,
    (person) => signInAs(admin, person).then(() => signInAs(admin, person)),
  ],
  ['leaving the project', 'token', 4404, leave],
  ['closing the session again', 'token', 4404, () => open(false)],
])('%s closes a socket with a %s before anything more is sent', async (name, credential, code, endAccess) => {
  await open(true);
  const person = await addPerson(admin, { projectId });
  const cookie = credential === 'cookie' ? await signInAs(admin, person) : undefined;
  const socket = await (cookie ? berth.as() : person.api).stream(sessionId, 0, cookie);
  await socket.frame('caught-up');

  await endAccess(person, cookie);
  const title = `after ${name} (${credential})`;
  await owner.api.request('PATCH', `/sessions/${sessionId}`, { title });
  await bystander.frame('session.state', ({ state }) => state.title === title);
  expect(await socket.closed).toBe(code);
  expect(JSON.stringify(socket.frames)).not.toContain(title);
});

test("an open socket is told its user's rights as they change, and each change is audited", async () => {
  await open(true);
  const guest = await addPerson(admin, { projectId });
  const socket = await guest.api.stream(sessionId);
  const rightsBecome = async (expected) => {
    await expect
      .poll(() => socket.frames.findLast(({ rights }) => rights)?.rights, { timeout: 10_000 })
      .toEqual({ manage: false, ...expected });
  };
  const driver = `/sessions/${sessionId}/drivers/${guest.id}`;
  await rightsBecome({ drive: false, maintain: false });
  await owner.api.request('PUT', driver);
  await rightsBecome({ drive: true, maintain: false });
  await owner.api.request('DELETE', driver);
  await rightsBecome({ drive: false, maintain: false });
  await admin.request('PUT', member(guest), { role: 'maintainer' });
  await rightsBecome({ drive: true, maintain: true });
  await leave(guest);

  const database = drizzle(new Sqlite(join(berth.dataDir, 'berth.db'), { readonly: true }));
  expect(auditTrail(database, guest.email).slice(2)).toEqual([
    'member.added by Automation',
    'driver.invited by Owner',
    'driver.removed by Owner',
    'member.changed by Automation',
    'member.removed by Automation',
  ]);
  expect(auditTrail(database, '').filter((entry) => entry.startsWith('session.'))).toEqual([
    'session.opened by Owner',
    'session.closed by Owner',
    'session.opened by Owner',
  ]);
  database.$client.close();
});

test('the log names who changed a role, revoked a token, disabled a user and deleted a project', async () => {
  const actor = await addPerson(admin, { name: 'Actor', installationRole: 'admin' });
  const person = await addPerson(admin);
  const change = (changes) => actor.api.request('PATCH', `/users/${person.id}`, changes);
  await change({ role: 'admin' });
  await actor.api.request('DELETE', `/tokens/${person.tokenId}`);
  for (const disabled of [true, true, false]) await change({ disabled });
  await actor.api.request('DELETE', `/projects/${await actor.api.createProject({}, 'brief')}`);

  const { entries } = await (await admin.request('GET', `/audit?personId=${actor.id}`)).json();
  expect(entries.toReversed()).toMatchObject([
    { action: 'role.changed', subject: person.email, details: { from: 'member', to: 'admin' } },
    { action: 'token.revoked', subject: `tests (${person.email})` },
    { action: 'user.disabled', subject: person.email },
    { action: 'user.enabled', subject: person.email },
    { action: 'project.added', subject: 'brief' },
    { action: 'project.deleted', subject: 'brief' },
  ]);
});
