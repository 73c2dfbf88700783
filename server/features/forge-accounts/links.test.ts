// OAuth against token endpoints that act as GitHub's and GitLab's docs say. A browser test uses a real Gitea.
import { createHash, randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { auditTrail } from '@/e2e/support/audit-trail';
import { listen } from '@/e2e/support/listen';
import { openDatabase } from '@/server/db/database';
import { deleteForgeLink, findForgeLink } from '@/server/db/forge-links';
import { saveUser } from '@/server/db/users';
import { openVault } from '@/server/platform/vault';
import { Outbound } from '@/server/sandbox/network/outbound';
import { Links } from './links';
import { OAuth } from './oauth';

const MINUTE_MS = 60_000;
const CLIENT = { clientId: 'the-client', clientSecret: 'the-client-secret' };
const REDIRECT_URI = 'https://berth.example/settings';

const folder = mkdtempSync(join(tmpdir(), 'berth-links-'));
const database = openDatabase(folder);
afterEach(() => void vi.useRealTimers());
afterAll(() => {
  database.$client.close();
  rmSync(folder, { recursive: true });
});

describe.each([
  { kind: 'github', paths: ['/login/oauth/authorize', '/login/oauth/access_token', '/api/v3/user'], no: 200 },
  { kind: 'gitlab', paths: ['/oauth/authorize', '/oauth/token', '/api/v4/user'], no: 400 },
])('$kind', async ({ kind, paths: [authorizePath, tokenPath, userPath], no }) => {
  const grants = [];
  const serve = async (request, response) => {
    const answer = (status, body, headers = {}) =>
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(body));
    if (request.url === userPath) {
      const grant = grants.find(({ token }) => request.headers.authorization === `Bearer ${token}`);
      if (!grant || grant.endsAt < Date.now()) return answer(401, { message: 'Bad credentials' });
      return answer(200, { id: grant.id, login: grant.login, username: grant.login });
    }
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    const challenge = createHash('sha256').update(`${form.code_verifier}`).digest('base64url');
    const grant = grants.find((each) =>
      form.grant_type === 'refresh_token'
        ? each.refreshToken === form.refresh_token
        : each.code === form.code && each.challenge === challenge,
    );
    if (grant?.instead) return answer(...grant.instead);
    const isClient = form.client_id === CLIENT.clientId && form.client_secret === CLIENT.clientSecret;
    if (request.url !== tokenPath || !grant || !isClient || form.redirect_uri !== REDIRECT_URI)
      return answer(no, { error: 'invalid_grant', error_description: `No grant for ${form.refresh_token}` });
    // Each answer voids the code and both of the earlier tokens.
    Object.assign(grant, {
      code: null,
      endsAt: Date.now() + 120 * MINUTE_MS,
      token: randomUUID(),
      refreshToken: randomUUID(),
      issued: grant.issued + 1,
    });
    return answer(200, { access_token: grant.token, refresh_token: grant.refreshToken, expires_in: 7200 });
  };
  const server = createServer((request, response) => void serve(request, response));
  const host = `127.0.0.1:${await listen(server)}`;
  afterAll(() => void server.close());

  const core = {
    database,
    vault: openVault(folder),
    outbound: new Outbound({ network: {}, privateHosts: () => [host] }),
    settings: { publicUrl: 'https://berth.example' },
  };
  const oauth = new OAuth(core);
  const links = new Links(core, oauth);
  const application = oauth.register(
    { kind, url: `http://${host}`, ...CLIENT },
    { id: 'admin', name: 'Admin' },
  );

  async function approve() {
    const person = { id: randomUUID(), name: 'Ada', email: `${randomUUID()}@example.com`, role: 'member' };
    saveUser(database, person);
    const { pathname, searchParams } = new URL(await oauth.start(person.id, application.id));
    expect([pathname, searchParams.get('code_challenge_method')]).toEqual([authorizePath, 'S256']);
    const challenge = searchParams.get('code_challenge');
    const grant = { id: grants.length + 1, login: 'ada', code: randomUUID(), challenge, issued: 0 };
    grants.push(grant);
    return { person, grant, answer: { state: searchParams.get('state'), code: grant.code } };
  }

  async function linked() {
    const { person, grant, answer } = await approve();
    const { site, tokens } = await oauth.finish(person.id, answer);
    return { person, grant, link: await links.add(person, site, 'oauth', tokens) };
  }

  const pass = (minutes) => vi.setSystemTime(Date.now() + minutes * MINUTE_MS);

  test('an answer counts once, in time, and for the person who asked', async () => {
    const [own, other, late] = [await approve(), await approve(), await approve()];
    const unknown = { code: 'unknown_attempt' };
    await expect(oauth.finish(other.person.id, own.answer)).rejects.toMatchObject(unknown);
    const stolen = { ...other.answer, code: own.answer.code };
    await expect(oauth.finish(other.person.id, stolen)).rejects.toMatchObject({ code: 'oauth_refused' });
    expect((await oauth.finish(own.person.id, own.answer)).tokens.token).toBe(own.grant.token);
    await expect(oauth.finish(own.person.id, own.answer)).rejects.toMatchObject(unknown);
    pass(31);
    await expect(oauth.finish(late.person.id, late.answer)).rejects.toMatchObject(unknown);
  });

  test('callers who meet an expired token together refresh it once, and no token is stored in the clear', async () => {
    const { grant, link } = await linked();
    for (const issued of [2, 3]) {
      pass(121);
      const logins = await Promise.all([1, 2, 3, 4].map(() => links.login(link)));
      expect([grant.issued, ...new Set(logins.map(({ token }) => token))]).toEqual([issued, grant.token]);
    }
    const stored = database.$client.serialize();
    for (const secret of [grant.token, grant.refreshToken, CLIENT.clientSecret])
      expect(stored.includes(secret)).toBe(false);
  });

  test('a token is refreshed ahead of its end, but not under someone who has just been given it', async () => {
    const [idle, busy] = [await linked(), await linked()];
    pass(85);
    await links.login(busy.link);
    pass(10);
    for (const { link } of [idle, busy]) await links.login(link);
    expect([idle.grant.issued, busy.grant.issued]).toEqual([2, 1]);
  });

  test('a revoked grant lapses, and says so without its token', async () => {
    const { person, grant, link } = await linked();
    grant.token = randomUUID();
    expect((await links.login(link)).token).toBe(grant.token);
    grants.splice(grants.indexOf(grant), 1, {});
    for (const _ of [1, 2])
      await expect(links.login(link)).rejects.toThrow(
        /^Ada's link to ada .* revoked[^]*No grant for \[secret]$/,
      );
    expect(auditTrail(database, person.email)).toEqual([
      'forge-account.linked by Ada',
      'forge-account.lapsed',
    ]);
  });

  test.each([
    [503, { error: 'temporarily_unavailable' }],
    [307, {}, { location: '/elsewhere' }],
  ])('the answer %i to a refresh costs no link', async (...instead) => {
    const { grant, link } = await linked();
    grant.instead = instead;
    pass(100);
    expect((await links.login(link)).token).toBe(grant.token);
    pass(21);
    await expect(links.login(link)).rejects.toThrow(`${tokenPath} answered ${instead[0]}`);
    expect(findForgeLink(database, link.id).lapsed).toBe(false);
    grant.instead = undefined;
    expect((await links.login(link)).token).toBe(grant.token);
  });

  test('a link whose refresh is refused works until its token expires', async () => {
    const { grant, link } = await linked();
    grant.instead = [no, { error: 'invalid_client' }];
    pass(100);
    expect((await links.login(link)).token).toBe(grant.token);
    pass(21);
    await expect(links.login(link)).rejects.toMatchObject({ code: 'link_lapsed' });
  });

  test('a new login is followed, another id is not, and an unlinked account is not brought back', async () => {
    const { person, grant, link } = await linked();
    grant.login = 'countess';
    expect((await links.login(link)).login).toBe('countess');
    grant.id += 1000;
    await expect(links.login(link)).rejects.toThrow("Ada's link to countess");
    pass(121);
    server.once('request', () => deleteForgeLink(database, link, person));
    await expect(links.login(link)).rejects.toThrow('unlinked just now');
    expect(findForgeLink(database, link.id)).toBeUndefined();
  });
});
