import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { refusal, startApp } from '@/e2e/support/app';
import { apiTokenList, createdApiToken, passwordLink, setupStatus, user } from '@/lib/protocol/accounts';

const account = { name: 'First admin', email: 'admin@example.com', password: 'a long enough password' };
const cookieOf = (response) => response.headers.getSetCookie()[0].split(';')[0];
const setupToken = (app) => new URL(app.auth.setupLink()).hash.slice(1);
const setUp = (app, changes = {}) =>
  app.stranger.request('POST', '/setup', { ...account, token: setupToken(app), ...changes });
const signIn = (app, changes = {}, headers = {}) =>
  app.stranger.request('POST', '/sign-in', { ...account, ...changes }, headers);

async function freshApp(options = {}) {
  const app = await startApp(options);
  onTestFinished(() => app.close());
  return app;
}

describe('the setup link', () => {
  test('makes exactly one admin, however many use it at once', async () => {
    const app = await freshApp();
    const replies = await Promise.all([1, 2, 3].map((n) => setUp(app, { email: `admin${n}@example.com` })));
    expect(replies.map(({ status }) => status).sort((a, b) => a - b)).toEqual([201, 409, 409]);
    const cookie = cookieOf(replies.find(({ ok }) => ok));
    expect(await app.auth.identify(new Headers({ cookie }))).toMatchObject({ role: 'admin' });
    expect(app.auth.setupLink()).toBeUndefined();
    expect(await app.stranger.json(setupStatus, 'GET', '/setup')).toEqual({ needed: false });
  });

  test('outlasts a wrong token, a weak password and users added by a script', async () => {
    const app = await freshApp();
    const added = await app.admin.json(user, 'POST', '/users', { ...account, role: 'admin' });
    expect(await refusal(setUp(app, { token: 'guess' }))).toMatch(/^403 This setup link is not valid/);
    expect(await refusal(setUp(app, { password: 'short' }))).toMatch(/^400 password: .* at least 10/);
    expect(await refusal(setUp(app, { email: 'automation@berth.invalid' }))).toMatch(/^409 .* reserved/);
    expect(await (await setUp(app)).json()).toEqual(added);
  });
});

test('behind HTTPS the cookie is secure, and only the public origin is accepted', async () => {
  const app = await freshApp({ publicUrl: 'https://berth.example' });
  expect((await setUp(app)).headers.get('set-cookie')).toMatch(/^__Host-.*; Path=\/;.* Secure/);
  expect((await signIn(app, {}, { origin: 'https://berth.example' })).status).toBe(200);
  expect(await refusal(signIn(app, {}, { origin: app.url }))).toMatch(/^403 .* BERTH_PUBLIC_URL/);
});

test('ten failed sign-ins shut their address out of the account, but not its owner', async () => {
  const app = await freshApp({ proxyHops: 1 });
  const created = await setUp(app);
  const known = { cookie: created.headers.getSetCookie()[1].split(';')[0] };
  const guesses = await Promise.all(Array.from({ length: 12 }, () => signIn(app, { password: 'wrong' })));
  expect(guesses.filter(({ status }) => status === 401)).toHaveLength(10);
  expect(await refusal(signIn(app, { email: ' ADMIN@example.com' }))).toMatch(
    /^429 Too many failed sign-ins/,
  );
  expect((await signIn(app, {}, { cookie: `${known.cookie}x` })).status).toBe(429);
  expect((await signIn(app, { email: 'other@example.com' })).status).toBe(401);

  expect((await signIn(app, {}, known)).status).toBe(200);
  expect((await app.stranger.request('GET', '/me', undefined, known)).status).toBe(401);
  expect((await signIn(app, {}, { 'x-forwarded-for': '192.0.2.1' })).status).toBe(200);
  const link = await app.admin.json(
    passwordLink,
    'POST',
    `/users/${(await created.json()).id}/password-link`,
  );
  const choice = { token: new URL(link.url).hash.slice(1), password: account.password };
  expect((await app.stranger.request('POST', '/password-link/use', choice)).status).toBe(200);
});

describe('once set up', () => {
  let app;
  beforeAll(async () => {
    app = await startApp();
    await setUp(app);
  });
  afterAll(() => app.close());

  test('a cookie works from sign-in until sign-out, and scripts cannot read it', async () => {
    const response = await signIn(app, { email: 'Admin@Example.com' });
    expect(response.headers.get('set-cookie')).toMatch(/HttpOnly.*SameSite=Lax/);
    const headers = { cookie: cookieOf(response) };
    expect(await (await app.stranger.request('GET', '/me', undefined, headers)).json()).toMatchObject({
      email: account.email,
    });
    expect((await app.stranger.request('POST', '/sign-out', undefined, headers)).status).toBe(204);
    expect(await refusal(app.stranger.request('GET', '/me', undefined, headers))).toMatch(/^401 Sign in/);
  });

  test('a wrong password, an unknown email and a user with no password get the same answer', async () => {
    for (const changes of [
      { password: '' },
      { email: 'nobody@example.com' },
      { email: 'automation@berth.invalid' },
    ]) {
      expect(await refusal(signIn(app, changes))).toBe('401 The email or the password is wrong.');
    }
  });

  test("a cookie changes things only from Berth's origin, under either loopback name", async () => {
    const cookie = cookieOf(await signIn(app));
    const statusFrom = async (headers) =>
      (await app.stranger.request('POST', '/projects', { name: 'a' }, { cookie, ...headers })).status;
    expect(await statusFrom({ origin: app.url })).toBe(201);
    expect(await statusFrom({ origin: app.url.replace('127.0.0.1', 'localhost') })).toBe(201);
    for (const origin of [
      'https://other.example',
      'null',
      'http://127.0.0.1:1',
      app.url.replace('127.0.0.1', 'preview.localhost'),
    ]) {
      expect(await statusFrom({ origin })).toBe(403);
      expect(await statusFrom({ origin, authorization: 'Basic eDp5' })).toBe(403);
      expect(await statusFrom({ origin, authorization: 'Bearer wrong' })).toBe(401);
    }
    expect(await statusFrom({ 'sec-fetch-site': 'cross-site' })).toBe(403);
  });

  test('an API token is shown once, records its use, and stops working when revoked', async () => {
    const { id: userId, api } = await app.admin.createUser();
    const { id, token } = await api.json(createdApiToken, 'POST', `/users/${userId}/tokens`, { name: 'ci' });
    const me = () => app.stranger.request('GET', '/me', undefined, { authorization: `Bearer ${token}` });
    expect(await (await me()).json()).toMatchObject({ id: userId, role: 'member' });

    const { tokens } = await api.json(apiTokenList, 'GET', `/users/${userId}/tokens`);
    expect(tokens.find((listed) => listed.id === id)).toMatchObject({
      name: 'ci',
      lastUsedAt: expect.any(String),
    });
    expect(app.database.$client.serialize().includes(token)).toBe(false);

    expect((await api.request('DELETE', `/tokens/${id}`)).status).toBe(204);
    expect(await refusal(me())).toMatch(/^401 .* revoked/);
  });

  test("a member can neither add users nor touch another's tokens", async () => {
    const [member, other] = [await app.admin.createUser(), await app.admin.createUser()];
    const { tokens } = await other.api.json(apiTokenList, 'GET', `/users/${other.id}/tokens`);
    expect(await refusal(member.api.request('POST', '/users', {}))).toBe('403 Only an admin can do this.');
    expect(await refusal(member.api.request('POST', `/users/${other.id}/tokens`, { name: 'a' }))).toBe(
      '404 No such user.',
    );
    expect(await refusal(member.api.request('DELETE', `/tokens/${tokens[0].id}`))).toBe('404 No such token.');
  });

  test('an email belongs to one user, whatever its case', async () => {
    const again = { name: 'Again', email: 'ADMIN@example.com', role: 'member' };
    expect(await refusal(app.admin.request('POST', '/users', again))).toMatch(/^409 There is already a user/);
  });
});
