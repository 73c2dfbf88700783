import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { refusal, startApp } from '@/e2e/support/app';
import { auditTrail } from '@/e2e/support/audit-trail';
import { OIDC_CLIENT, startIdentityProvider } from '@/e2e/support/identity-provider';
import { freePort } from '@/e2e/support/listen';
import { issueCertificate, startCompanyProxy } from '@/e2e/support/outside';
import { addPerson } from '@/e2e/support/people';
import { accountList } from '@/lib/protocol/accounts';
import { readPolicy, savePolicy } from '@/server/db/policies';
import { signInMethods } from '@/server/db/schema/accounts';
import { z } from 'zod';
import { objectionTo } from './admission';

let app, provider;

const configure = (changes = {}) =>
  app.admin.request('PUT', '/oidc', { name: 'Acme', issuer: provider.issuer, ...OIDC_CLIENT, ...changes });

beforeAll(async () => {
  app = await startApp();
  provider = await startIdentityProvider(app.url);
});
beforeEach(async () => expect((await configure({ domains: [' @Acme.example'] })).status).toBe(200));
afterAll(async () => {
  provider.close();
  await app.close();
});

/** Follows the redirects as a new browser would. Gives who is signed in, or else the failure's code. */
async function signIn(login, claims, { next, atCallback = () => {} } = {}) {
  if (claims) provider.people.set(login, { email_verified: true, ...claims });
  const jar = new Map();
  const visit = async (url, request) => {
    const cookie = [...jar].map((pair) => pair.join('=')).join('; ');
    const response = await fetch(url, { ...request, redirect: 'manual', headers: { cookie } });
    for (const set of response.headers.getSetCookie()) jar.set(...set.match(/^(.*?)=([^;]*)/).slice(1));
    return response;
  };
  const started = await visit(`${app.url}/api/v1/oidc/start`, {
    method: 'POST',
    body: JSON.stringify({ next }),
  });
  let url = new URL((await started.json()).url);
  expect(url.searchParams.get('code_challenge_method')).toBe('S256');
  while (url.origin === provider.issuer || url.pathname.startsWith('/api/')) {
    if (url.pathname.startsWith('/interaction/')) url.searchParams.set('login', login);
    if (url.origin === app.url) atCallback(jar);
    url = new URL((await visit(url)).headers.get('location'), url);
  }
  const me = await visit(`${app.url}/api/v1/me`);
  return me.ok ? { ...(await me.json()), endsAt: url.href } : url.searchParams.get('error');
}

test('an invited person gets their own account, and keeps it when their email changes at the provider', async () => {
  const { id, email } = await addPerson(app.admin, { name: 'Invited', installationRole: 'admin' });
  const signedIn = await signIn('invited', { email: email.toUpperCase() }, { next: '/settings?a=b' });
  expect(signedIn).toMatchObject({ id, role: 'admin', endsAt: `${app.url}/settings?a=b` });
  expect(await signIn('invited', { email: 'renamed@elsewhere.example' })).toMatchObject({ id, email });

  const { users } = await app.admin.json(accountList, 'GET', '/users');
  expect(users.find((user) => user.id === id).signsInWith).toEqual(['oidc']);
  expect(auditTrail(app.database, email).at(-1)).toBe('sign-in.succeeded by Invited');
  expect(app.database.select().from(signInMethods).all()).toMatchObject([
    { accessToken: null, idToken: null },
  ]);
});

test('an allowed domain makes a member, whatever role the provider claims, and no other domain does', async () => {
  const joined = await signIn(
    'new',
    { email: 'new@acme.example', role: 'admin' },
    { next: '//other.example' },
  );
  expect(joined).toMatchObject({ name: 'new@acme.example', role: 'member', endsAt: `${app.url}/` });
  expect(auditTrail(app.database, 'new@acme.example')[0]).toMatch(/^user.added/);
  for (const email of ['a@notacme.example', 'a@sub.acme.example', 'automation@berth.invalid']) {
    expect(await signIn(email, { email })).toBe('not_invited');
  }
  expect(auditTrail(app.database, 'a@notacme.example')).toEqual(['sign-in.failed']);
});

test('an email counts only if it is verified, or unstated by a provider that the admin trusts', async () => {
  const { id, email } = await addPerson(app.admin);
  expect(await signIn('claims', { email, email_verified: undefined })).toBe('unverified_email');
  expect(await signIn('joins', { email: 'b@acme.example', email_verified: false })).toBe('unverified_email');
  await configure({ trustEmails: true });
  expect(await signIn('claims', { email, email_verified: false })).toBe('unverified_email');
  expect(await signIn('claims', { email, email_verified: undefined })).toMatchObject({ id });
});

function imitate(name) {
  provider.imitates = name;
  onTestFinished(() => void (provider.imitates = undefined));
}

test("where the ID token does not say whether its email is verified, as Okta's does not, userinfo decides", async () => {
  imitate('okta');
  expect(await signIn('thin', { email: 'thin@acme.example', name: 'Thin' })).toMatchObject({ name: 'Thin' });
  await configure({ domains: ['acme.example'], trustEmails: true });
  expect(await signIn('unproven', { email: 'unproven@acme.example', email_verified: false })).toBe(
    'unverified_email',
  );
});

test('a provider that calls a made-up code `unauthorized_client`, as Gitea does, passes with the right secret only', async () => {
  imitate('gitea');
  expect(await refusal(configure({ clientSecret: 'wrong' }))).toMatch(
    /^400 .* this client ID with this secret/,
  );
  expect((await configure({ domains: ['acme.example'] })).status).toBe(200);
  expect(await signIn('forged', { email: 'forge@acme.example' })).toMatchObject({
    email: 'forge@acme.example',
  });
});

test("an allowed domain admits only its own organisation's accounts", async () => {
  expect(await signIn('foreign', { email: 'foreign@acme.example', hd: 'other.example' })).toBe(
    'outside_organisation',
  );
  expect(await signIn('managed', { email: 'managed@acme.example', hd: 'acme.example' })).toMatchObject({
    role: 'member',
  });
});

test.each([
  ['create-user', 'a@acme.example', undefined, 'outside_organisation'],
  ['link-account', 'a@acme.example', undefined, 'outside_organisation'],
  ['create-user', 'a@acme.example', 'acme.example', undefined],
  ['link-account', 'a@partner.example', 'partner.example', undefined],
  ['link-account', 'a@gmail.com', undefined, undefined],
])('at Google, %s for %s with the hd %s meets the objection %s', (action, email, organisation, objection) => {
  const google = { issuer: 'https://accounts.google.com', domains: ['acme.example'], trustEmails: true };
  expect(objectionTo(app.database, google, { action, email, verified: true, organisation })).toBe(objection);
});

test('a corrected email lets its holder in, and takes no account from the identity that has it', async () => {
  const { id, email } = await addPerson(app.admin);
  const correct = (to) => app.admin.request('PATCH', `/users/${id}`, { email: to });
  await correct('meant@elsewhere.example');
  expect(await signIn('mistaken', { email })).toBe('not_invited');
  expect(await signIn('meant', { email: 'meant@elsewhere.example' })).toMatchObject({ id });
  await correct('later@elsewhere.example');
  expect(await signIn('later', { email: 'later@elsewhere.example' })).toBe('other_identity');
  expect(await signIn('meant')).toMatchObject({ id, email: 'later@elsewhere.example' });
});

test('a second identity with the same email is refused until an admin releases the account', async () => {
  const { id, email } = await addPerson(app.admin);
  await signIn('first holder', { email });
  expect(await signIn('second holder', { email })).toBe('other_identity');
  await app.admin.request('POST', `/users/${id}/password-link`);
  expect(await signIn('second holder')).toMatchObject({ id });
});

test('a disabled user, a missing email, a cancelled sign-in and another browser are each named', async () => {
  const { id, email } = await addPerson(app.admin);
  await signIn('leaver', { email });
  expect(await signIn('leaver', { email }, { atCallback: (jar) => jar.clear() })).toBe('expired');
  await app.admin.request('PATCH', `/users/${id}`, { disabled: true });
  expect(await signIn('leaver')).toBe('disabled');
  expect(await signIn('nameless', {})).toBe('no_email');
  expect(await signIn('')).toBe('denied');
});

test('a bad issuer, secret or domain is refused by name, and the working settings stay', async () => {
  const refused = (changes) => refusal(configure(changes));
  expect(await refused({ issuer: 'login.example' })).toMatch(/^400 The issuer must be an https address/);
  expect(await refused({ issuer: `http://127.0.0.1:${await freePort()}` })).toMatch(/^400 .* ECONNREFUSED/);
  expect(await refused({ issuer: `${provider.issuer}/realm` })).toMatch(/^400 .* 404 without an OpenID/);
  expect(await refused({ clientSecret: 'wrong' })).toMatch(/^400 .* this client ID with this secret/);
  expect(await refused({ clientId: 'other', clientSecret: undefined })).toMatch(
    /^400 .* needs its client secret/,
  );
  expect(await refused({ domains: ['https://acme.example'] })).toMatch(
    /^400 domains.0: "https:.* is not a domain/,
  );
  expect(await signIn('still', { email: 'still@acme.example' })).toMatchObject({ role: 'member' });
});

test('a client that the provider stops accepting is named at sign-in', async () => {
  const topic = { topic: 'oidc', schema: z.looseObject({}) };
  const spoil = () => {
    const stored = readPolicy(app.database, topic).provider;
    savePolicy(app.database, topic, { provider: { ...stored, clientId: 'withdrawn' } });
  };
  expect(await signIn('late', { email: 'late@acme.example' }, { atCallback: spoil })).toBe('client_refused');
});

test('the secret is sealed, never shown and kept through an edit, and turning the provider off ends its use', async () => {
  const edited = await configure({
    clientSecret: undefined,
    issuer: `${provider.issuer}/.well-known/openid-configuration`,
  });
  expect((await edited.json()).provider).toEqual({
    name: 'Acme',
    issuer: provider.issuer,
    clientId: 'berth',
    domains: [],
    trustEmails: false,
  });
  expect(app.database.$client.serialize().includes(OIDC_CLIENT.clientSecret)).toBe(false);
  expect(await (await app.stranger.request('GET', '/sign-in')).json()).toEqual({ oidc: { name: 'Acme' } });

  await app.admin.request('DELETE', '/oidc');
  expect(await refusal(app.stranger.request('POST', '/oidc/start'))).toBe(
    '409 Single sign-on is not set up.',
  );
});

test("a provider that only the company's proxy can find, with a private authority, signs people in", async () => {
  const host = 'login.corp.invalid';
  const { authorityFile, ...tls } = issueCertificate(app.scratch, host);
  const proxy = await startCompanyProxy('127.0.0.1', 'a password');
  const direct = { app, provider };
  // As on Node 26, the built-in one is of no use behind a proxy.
  vi.stubGlobal('fetch', () => Promise.reject(new Error('The built-in fetch was used.')));
  app = await startApp({ network: { httpsProxy: proxy.url, extraCaFile: authorityFile } });
  provider = await startIdentityProvider(app.url, { host, ...tls });
  onTestFinished(async () => {
    for (const server of [proxy, provider, app]) await server.close();
    ({ app, provider } = direct);
    vi.unstubAllGlobals();
  });

  expect((await configure({ domains: ['acme.example'] })).status).toBe(200);
  expect(await signIn('far', { email: 'far@acme.example' })).toMatchObject({ email: 'far@acme.example' });
  expect(new Set(proxy.requests)).toEqual(new Set([`CONNECT ${new URL(provider.issuer).host}`]));
});
