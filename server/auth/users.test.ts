import { once } from 'node:events';
import { request } from 'node:http';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { refusal, startApp } from '@/e2e/support/app';
import { auditTrail } from '@/e2e/support/audit-trail';
import { addPerson, cookieOf, PASSWORD, signInAs } from '@/e2e/support/people';
import { until } from '@/e2e/support/until';
import { accountList, createdApiToken, passwordLink } from '@/lib/protocol/accounts';
import { findApiToken } from '@/server/db/api-tokens';

const DAY_MS = 24 * 60 * 60_000;
const NEW_PASSWORD = 'another long password';

let app;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.close());

const linkFor = async ({ id }) =>
  new URL((await app.admin.json(passwordLink, 'POST', `/users/${id}/password-link`)).url).hash.slice(1);
const use = (token, password = NEW_PASSWORD) =>
  app.stranger.request('POST', '/password-link/use', { token, password });
const signIn = ({ email }, password = PASSWORD) =>
  app.stranger.request('POST', '/sign-in', { email, password });
const me = async (browser) => (await app.stranger.request('GET', '/me', undefined, browser)).status;
const change = ({ id }, changes) => app.admin.request('PATCH', `/users/${id}`, changes);

test('a link works once, outlives a refused password, is ended by the next, and is not stored', async () => {
  const person = await addPerson(app.admin);
  const [replaced, token] = [await linkFor(person), await linkFor(person)];
  expect(app.database.$client.serialize().includes(token)).toBe(false);
  expect(await refusal(use(replaced))).toMatch(/^403 This link has been used or replaced/);
  expect(await refusal(use(token, 'short'))).toMatch(/^400 password: .* at least 10/);
  const replies = await Promise.all([use(token), use(token)]);
  expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([200, 403]));
  expect(await me(cookieOf(replies.find(({ ok }) => ok)))).toBe(200);
});

test('an invitation lasts seven days and a reset one', async () => {
  const [invited, forgetful] = [await addPerson(app.admin), await addPerson(app.admin)];
  await signInAs(app.admin, forgetful);
  const tokens = [await linkFor(invited), await linkFor(forgetful)];
  const start = Date.now();
  onTestFinished(() => vi.useRealTimers());
  const validAfter = (days) => {
    vi.setSystemTime(start + days * DAY_MS);
    return Promise.all(
      tokens.map(async (token) => (await app.stranger.request('POST', '/password-link/check', { token })).ok),
    );
  };
  expect(await validAfter(0.9)).toEqual([true, true]);
  expect(await validAfter(6.9)).toEqual([true, false]);
  expect(await validAfter(7)).toEqual([false, false]);
  expect(await refusal(use(tokens[0]))).toMatch(/^403 This link has expired/);
});

test("a reset ends the person's tokens, which accepting an invitation does not", async () => {
  const [person, other] = [await addPerson(app.admin, { name: 'Forgetful' }), await addPerson(app.admin)];
  const statusOf = async ({ api }) => (await api.request('GET', '/me')).status;
  await signInAs(app.admin, person);
  expect(await statusOf(person)).toBe(200);
  await use(await linkFor(person));
  expect([await statusOf(person), await statusOf(other)]).toEqual([401, 200]);
  expect(auditTrail(app.database, person.email)).toContain('token.revoked by Forgetful');
});

test('a token lasts 90 days, unless another time or none is asked for', async () => {
  const { id } = await addPerson(app.admin);
  const path = `/users/${id}/tokens`;
  const start = Date.now();
  const bearers = [];
  for (const expiresAt of [new Date(start + DAY_MS).toISOString(), undefined, null]) {
    const { token } = await app.admin.json(createdApiToken, 'POST', path, { name: 'ci', expiresAt });
    bearers.push({ authorization: `Bearer ${token}` });
  }
  const late = { name: 'ci', expiresAt: '2020-01-01T00:00:00+02:00' };
  expect(await refusal(app.admin.request('POST', path, late))).toBe('400 expiresAt: That time has passed.');
  onTestFinished(() => vi.useRealTimers());
  const statusesAfter = (days) => {
    vi.setSystemTime(start + days * DAY_MS);
    return Promise.all(bearers.map(me));
  };
  expect(await statusesAfter(0.9)).toEqual([200, 200, 200]);
  expect(await statusesAfter(89.9)).toEqual([401, 200, 200]);
  expect(await statusesAfter(90.1)).toEqual([401, 401, 200]);
  expect(await refusal(app.stranger.request('GET', '/me', undefined, bearers[1]))).toMatch(
    /^401 This token expired at/,
  );
});

test('changing a password takes the current one, and signs out only the other browsers', async () => {
  const person = await addPerson(app.admin, { name: 'Changer' });
  const put = (current, browser) =>
    app.stranger.request('PUT', '/me/password', { current, password: NEW_PASSWORD }, browser);
  expect(
    await refusal(person.api.request('PUT', '/me/password', { current: '', password: NEW_PASSWORD })),
  ).toMatch(/^409 Your account has no password/);
  const [here, elsewhere] = [await signInAs(app.admin, person), cookieOf(await signIn(person))];
  expect(await refusal(put('a guess', here))).toBe('403 The current password is wrong.');
  expect((await put(PASSWORD, here)).status).toBe(204);
  expect([await me(here), await me(elsewhere)]).toEqual([200, 401]);
  expect([(await signIn(person)).status, (await signIn(person, NEW_PASSWORD)).status]).toEqual([401, 200]);
  expect(auditTrail(app.database, person.email)).toEqual([
    'user.added by Automation',
    'token.created by Automation',
    'user.invited by Automation',
    'password.chosen by Changer',
    'sign-in.succeeded by Changer',
    'sign-in.succeeded by Changer',
    'password.changed by Changer',
    'sign-in.failed',
    'sign-in.succeeded by Changer',
  ]);
});

test('an admin corrects an email, which ends the link that went to the wrong one', async () => {
  const [person, other] = [await addPerson(app.admin), await addPerson(app.admin)];
  await signInAs(app.admin, person);
  const token = await linkFor(person);
  expect(await refusal(change(person, { email: other.email.toUpperCase() }))).toMatch(
    /^409 There is already/,
  );
  expect(await refusal(change(person, { email: 'automation@berth.invalid' }))).toMatch(/^409 .* reserved/);
  expect((await change(person, { email: person.email })).status).toBe(200);
  expect((await app.stranger.request('POST', '/password-link/check', { token })).status).toBe(200);

  const corrected = await (await change(person, { email: ' Right@example.com' })).json();
  expect(corrected).toMatchObject({ email: 'right@example.com', linkExpiresAt: null });
  expect(auditTrail(app.database, person.email).at(-1)).toBe('email.changed by Automation');
  const replies = [await use(token), await signIn(person), await signIn(corrected)];
  expect(replies.map(({ status }) => status)).toEqual([403, 401, 200]);
});

test('people change their own name, but neither their email nor their role', async () => {
  const { api, email } = await addPerson(app.admin, { name: 'Mispelt' });
  expect(await (await api.request('PATCH', '/me', { name: 'Misspelt' })).json()).toMatchObject({
    name: 'Misspelt',
  });
  expect(auditTrail(app.database, email).at(-1)).toBe('user.renamed by Mispelt');
  for (const more of [{ email: 'chief@example.com' }, { role: 'admin' }])
    expect((await api.request('PATCH', '/me', { name: 'Chief', ...more })).status).toBe(400);
});

test('a disabled user gets in no way, and once enabled has their password and tokens back', async () => {
  const person = await addPerson(app.admin);
  const browser = await signInAs(app.admin, person);
  const token = await linkFor(person);
  await change(person, { disabled: true });
  expect(await refusal(signIn(person))).toMatch(/^401 This account is disabled/);
  expect(await refusal(signIn(person, 'a guess'))).toBe('401 The email or the password is wrong.');
  expect(await refusal(person.api.request('GET', '/me'))).toBe("401 This token's user is disabled.");
  expect(await refusal(app.admin.request('POST', `/users/${person.id}/password-link`))).toMatch(
    /^409 .* disabled/,
  );
  const { users } = await app.admin.json(accountList, 'GET', '/users');
  expect(users.at(-1)).toMatchObject({
    id: person.id,
    disabled: true,
    signsInWith: ['password'],
    linkExpiresAt: null,
  });

  await change(person, { disabled: false });
  expect([await me(browser), (await use(token)).status]).toEqual([401, 403]);
  expect([(await signIn(person)).status, (await person.api.request('GET', '/me')).status]).toEqual([
    200, 200,
  ]);
});

test('a request whose body arrives after its sender was disabled is refused', async () => {
  const admin = await addPerson(app.admin, { installationRole: 'admin' });
  const { id, token } = await (
    await app.admin.request('POST', `/users/${admin.id}/tokens`, { name: 'slow' })
  ).json();
  const slow = request(`${app.url}/api/v1/users/${admin.id}`, {
    method: 'PATCH',
    headers: { authorization: `Bearer ${token}` },
  });
  slow.write('{"disabled":');
  await until('the request to be let in', () => findApiToken(app.database, id).lastUsedAt !== null);
  await change(admin, { disabled: true });
  const [response] = await once(slow.end('false}'), 'response');
  expect(response.resume().statusCode).toBe(401);
});

test('the last admin with a password can be neither demoted nor disabled, nor the built-in one changed', async () => {
  const first = await addPerson(app.admin, { installationRole: 'admin' });
  const second = await addPerson(app.admin, { installationRole: 'admin' });
  await signInAs(app.admin, first);
  for (const changes of [{ role: 'member' }, { disabled: true }]) {
    expect(await refusal(change(first, changes))).toMatch(/^409 .* is the last admin/);
  }
  await signInAs(app.admin, second);
  const replies = await Promise.all([first, second].map((admin) => change(admin, { role: 'member' })));
  expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([200, 409]));
  expect(await refusal(change({ id: 'built-in-admin' }, { disabled: true }))).toMatch(
    /^409 .* BERTH_ADMIN_TOKEN/,
  );
});
