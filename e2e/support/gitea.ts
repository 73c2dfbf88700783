// A real Gitea on loopback, and what its users do there. It shares no code with Berth's client for it.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { networkPolicy } from '@/lib/protocol/network';
import { provideGitea } from '@/scripts/setup/gitea.mjs';
import type { ApiClient } from './api-client';
import { freePort } from './listen';
import type { Files } from './repository';
import { until } from './until';

/** Every user's, for Gitea's own login page. */
export const GITEA_PASSWORD = 'a password at Gitea';
/** What Berth asks people to give a token. */
const USUAL_SCOPES = ['write:repository', 'write:issue', 'read:user'];
const NOBODY = { uid: 65_534, gid: 65_534 };

const configuration = (folder: string, port: number): string => `
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
JWT_SIGNING_ALGORITHM = ES256
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 30
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

const withId = z.object({ id: z.number() });
const numbered = z.object({ number: z.number() });
const withLogin = z.object({ login: z.string() });
const label = z.object({ id: z.number(), name: z.string() });
const comment = z.looseObject({ id: z.number(), body: z.string(), user: withLogin });
const pull = z.looseObject({
  number: z.number(),
  title: z.string(),
  body: z.string(),
  state: z.string(),
  draft: z.boolean(),
  merged: z.boolean(),
  mergeable: z.boolean(),
  html_url: z.string(),
  user: withLogin,
  labels: z.array(label),
  head: z.object({ ref: z.string(), sha: z.string() }),
  base: z.object({ ref: z.string() }),
});
const review = comment.extend({ state: z.string(), commit_id: z.string() });
/** `position` is a line of the new file, and `original_position` one of the old. The other is 0. */
const lineComment = comment.extend({ path: z.string(), position: z.number(), original_position: z.number() });
const status = z.looseObject({ context: z.string(), status: z.string(), description: z.string() });

/** One account, and Gitea's API as it sees it. Paths are relative to /api/v1. */
export class GiteaUser {
  constructor(
    private readonly url: string,
    readonly id: number,
    readonly login: string,
    readonly token: string,
  ) {}

  /** Any status is an answer. */
  request(method: string, path: string, body?: unknown): Promise<Response> {
    return callApi(this.url, `token ${this.token}`, method, path, body);
  }

  /** Throws unless the request succeeds and its answer fits the schema. */
  async json<Answer>(
    schema: z.ZodType<Answer>,
    ...request: Parameters<GiteaUser['request']>
  ): Promise<Answer> {
    return answerOf(schema, await this.request(...request));
  }

  /** Throws unless the request succeeds. */
  call(...request: Parameters<GiteaUser['request']>): Promise<unknown> {
    return this.json(z.unknown(), ...request);
  }

  /** Another token of this account. */
  createToken(scopes: string[]): Promise<string> {
    return createToken(this.url, this.login, scopes);
  }

  /** A repository of this user's, with one commit on `main`. */
  async createRepository(
    files: Files = { 'README.md': 'A project.\n' },
    { name = `app-${randomUUID().slice(0, 8)}`, isPrivate = true } = {},
  ): Promise<GiteaRepository> {
    const fields = { name, private: isPrivate, default_branch: 'main' };
    await answerOf(withId, await callApi(this.url, basic(this.login), 'POST', '/user/repos', fields));
    const repository = new GiteaRepository(this.url, `${this.login}/${name}`, this);
    await repository.commit(files, { message: 'Start the project' });
    return repository;
  }
}

export interface NewGiteaReview {
  event?: 'COMMENT' | 'APPROVED' | 'REQUEST_CHANGES' | 'PENDING';
  body?: string;
  /** On lines of the new files. */
  comments?: { path: string; line: number; body: string }[];
}

/** One repository as one user works in it: at first its owner. */
export class GiteaRepository {
  constructor(
    private readonly url: string,
    /** Such as `ada/app`. */
    readonly name: string,
    readonly user: GiteaUser,
  ) {}

  get gitUrl(): string {
    return `${this.url}/${this.name}.git`;
  }

  as(user: GiteaUser): GiteaRepository {
    return new GiteaRepository(this.url, this.name, user);
  }

  /** The path is relative to the repository's, such as `/hooks`. */
  json<Answer>(schema: z.ZodType<Answer>, method: string, path: string, body?: unknown): Promise<Answer> {
    return this.user.json(schema, method, `/repos/${this.name}${path}`, body);
  }

  call(method: string, path: string, body?: unknown): Promise<unknown> {
    return this.json(z.unknown(), method, path, body);
  }

  /** Adds it to Berth, which may then reach this Gitea, with this user's token. Takes an admin. Gives the project's id. */
  async addToBerth(admin: ApiClient, name = this.name.replace(/.*\//, '')): Promise<string> {
    const { privateHosts } = await admin.json(networkPolicy, 'GET', '/installation/network');
    const hosts = [...new Set([...privateHosts, new URL(this.url).host])];
    await admin.json(z.unknown(), 'PUT', '/installation/network', { privateHosts: hosts });
    const project = { name, gitUrl: this.gitUrl, credential: this.user.token };
    const { id } = await admin.json(z.object({ id: z.string() }), 'POST', '/projects', project);
    await admin.json(z.unknown(), 'PUT', `/projects/${id}/forge`, { kind: 'gitea' });
    return id;
  }

  async addCollaborator(
    { login }: GiteaUser,
    permission: 'read' | 'write' | 'admin' = 'write',
  ): Promise<void> {
    await this.call('PUT', `/collaborators/${login}`, { permission });
  }

  /** This user's own copy. */
  async fork(): Promise<GiteaRepository> {
    const { full_name } = await this.json(z.object({ full_name: z.string() }), 'POST', '/forks', {});
    return new GiteaRepository(this.url, full_name, this.user);
  }

  /** Writes files, or with `null` deletes them. With `from`, the branch is new and starts there. Gives the commit. */
  async commit(
    files: Record<string, Files[string] | null>,
    {
      branch = 'main',
      from,
      message = 'Change files',
    }: { branch?: string; from?: string; message?: string } = {},
  ): Promise<string> {
    const changes = Object.entries(files).map(([path, content]) =>
      content === null
        ? { path, operation: 'delete' }
        : { path, operation: 'upload', content: Buffer.from(content).toString('base64') },
    );
    const fields = { files: changes, message, branch: from ?? branch, new_branch: branch };
    const made = z.object({ commit: z.object({ sha: z.string() }) });
    return (await this.json(made, 'POST', '/contents', fields)).commit.sha;
  }

  async readFile(path: string, ref = 'main'): Promise<string | undefined> {
    const query = new URLSearchParams({ ref }).toString();
    const response = await this.user.request('GET', `/repos/${this.name}/raw/${path}?${query}`);
    const text = await response.text();
    return response.ok ? text : undefined;
  }

  async deleteBranch(branch: string): Promise<void> {
    await this.call('DELETE', `/branches/${branch}`);
  }

  /** Gives its number. */
  async openIssue(title: string, body = ''): Promise<number> {
    return (await this.json(numbered, 'POST', '/issues', { title, body })).number;
  }

  /** Gives its number. A fork's `head` is `login:branch`, and a draft's title starts with `WIP:`. */
  async openPull(title: string, head: string, { base = 'main', body = '' } = {}): Promise<number> {
    return (await this.json(numbered, 'POST', '/pulls', { title, head, base, body })).number;
  }

  /** Of an issue or a pull request, as are labels and comments. */
  async setState(number: number, state: 'open' | 'closed'): Promise<void> {
    await this.call('PATCH', `/issues/${number}`, { state });
  }

  /** Makes the label if the repository lacks it. */
  async addLabel(number: number, name: string): Promise<void> {
    await this.call('POST', `/issues/${number}/labels`, { labels: [await this.#labelId(name)] });
  }

  async removeLabel(number: number, name: string): Promise<void> {
    await this.call('DELETE', `/issues/${number}/labels/${await this.#labelId(name)}`);
  }

  /** Gives its id. */
  async comment(number: number, body: string): Promise<number> {
    return (await this.json(withId, 'POST', `/issues/${number}/comments`, { body })).id;
  }

  /** Gives its id. */
  async review(
    number: number,
    { event = 'COMMENT', body = '', comments = [] }: NewGiteaReview,
  ): Promise<number> {
    const placed = comments.map(({ line, ...rest }) => ({ ...rest, new_position: line }));
    return (await this.json(withId, 'POST', `/pulls/${number}/reviews`, { event, body, comments: placed }))
      .id;
  }

  /** As CI would. */
  async setStatus(
    commit: string,
    state: 'pending' | 'success' | 'failure' | 'error',
    { context = 'ci', description = '', url = '' } = {},
  ): Promise<void> {
    await this.call('POST', `/statuses/${commit}`, { state, context, description, target_url: url });
  }

  /** Waits while Gitea is still checking whether it can be merged. */
  async merge(number: number, how: 'merge' | 'squash' | 'rebase' = 'merge'): Promise<void> {
    await until(`Gitea to merge #${number}`, async () => {
      const response = await this.user.request('POST', `/repos/${this.name}/pulls/${number}/merge`, {
        Do: how,
      });
      const text = await response.text();
      if (!response.ok && !text.includes('try again later')) throw new Error(`Gitea did not merge: ${text}`);
      return response.ok;
    });
  }

  pull(number: number): Promise<z.infer<typeof pull>> {
    return this.json(pull, 'GET', `/pulls/${number}`);
  }

  /** Open or not, newest first. */
  pulls(): Promise<z.infer<typeof pull>[]> {
    return this.json(z.array(pull), 'GET', '/pulls?state=all&limit=50');
  }

  comments(number: number): Promise<z.infer<typeof comment>[]> {
    return this.json(z.array(comment), 'GET', `/issues/${number}/comments`);
  }

  async reviews(
    number: number,
  ): Promise<(z.infer<typeof review> & { comments: z.infer<typeof lineComment>[] })[]> {
    const path = `/pulls/${number}/reviews`;
    const all = await this.json(z.array(review), 'GET', `${path}?limit=50`);
    return Promise.all(
      all.map(async (one) => ({
        ...one,
        comments: await this.json(z.array(lineComment), 'GET', `${path}/${one.id}/comments`),
      })),
    );
  }

  /** The latest of each context. */
  async statuses(commit: string): Promise<z.infer<typeof status>[]> {
    const combined = z.object({ statuses: z.array(status).nullable() });
    return (await this.json(combined, 'GET', `/commits/${commit}/status`)).statuses ?? [];
  }

  async #labelId(name: string): Promise<number> {
    const known = (await this.json(z.array(label), 'GET', '/labels')).find((one) => one.name === name);
    return (known ?? (await this.json(label, 'POST', '/labels', { name, color: '#0969da' }))).id;
  }
}

export interface Gitea {
  url: string;
  /** With its port. */
  host: string;
  /** The site's administrator, whose token may do anything. */
  admin: GiteaUser;
  /** Their address is `LOGIN@example.com`, and their token has the scopes that Berth asks for. */
  createUser(login?: string): Promise<GiteaUser>;
  close(): Promise<void>;
}

/** Start one for a file, and give each test a repository of its own. `ini` adds to its settings, or overrides them. */
export async function startGitea(ini = ''): Promise<Gitea> {
  const program = await provideGitea();
  const folder = mkdtempSync(join(tmpdir(), 'berth-gitea-'));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const file = join(folder, 'app.ini');
  writeFileSync(file, configuration(folder, port) + ini);
  // It refuses to run as root.
  const account = process.getuid?.() === 0 ? NOBODY : undefined;
  if (account) for (const path of [folder, file]) chownSync(path, account.uid, account.gid);

  const server = spawn(program, ['web', '--config', file], {
    ...account,
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, GITEA_WORK_DIR: folder },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let output = '';
  for (const stream of [server.stdout, server.stderr])
    stream.setEncoding('utf8').on('data', (text: string) => (output += text));
  await once(server, 'spawn');
  // Its hooks share these pipes, so they close once nothing writes in the folder any more.
  const ended = once(server, 'close');
  const kill = (): boolean => server.kill('SIGKILL');
  process.once('exit', kill);

  async function close(): Promise<void> {
    process.off('exit', kill);
    kill();
    await ended;
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }

  try {
    await until('Gitea', async () => {
      if (server.exitCode !== null) throw new Error(`Gitea exited while starting:\n${output}`);
      return (await fetch(`${url}/api/healthz`).catch(() => undefined))?.ok;
    });
    const admin = await signUpAdmin(url);
    async function createUser(login = `user-${randomUUID().slice(0, 8)}`): Promise<GiteaUser> {
      const fields = { username: login, email: `${login}@example.com`, password: GITEA_PASSWORD };
      const { id } = await admin.json(withId, 'POST', '/admin/users', {
        ...fields,
        must_change_password: false,
      });
      return new GiteaUser(url, id, login, await createToken(url, login, USUAL_SCOPES));
    }
    return { url, host: `127.0.0.1:${port}`, admin, createUser, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Whoever signs up first is the administrator. Its command line would cost two more starts. */
async function signUpAdmin(url: string): Promise<GiteaUser> {
  const login = 'site-admin';
  const form = {
    user_name: login,
    email: `${login}@example.com`,
    password: GITEA_PASSWORD,
    retype: GITEA_PASSWORD,
  };
  const body = new URLSearchParams(form);
  await (await fetch(`${url}/user/sign_up`, { method: 'POST', body, redirect: 'manual' })).text();
  return new GiteaUser(url, 1, login, await createToken(url, login, ['all']));
}

async function createToken(url: string, login: string, scopes: string[]): Promise<string> {
  const response = await callApi(url, basic(login), 'POST', `/users/${login}/tokens`, {
    name: randomUUID(),
    scopes,
  });
  return (await answerOf(z.object({ sha1: z.string() }), response)).sha1;
}

const basic = (login: string): string => `Basic ${btoa(`${login}:${GITEA_PASSWORD}`)}`;

function callApi(
  url: string,
  authorization: string,
  method: string,
  path: string,
  body: unknown,
): Promise<Response> {
  const headers = { authorization, 'content-type': 'application/json' };
  return fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
}

async function answerOf<Answer>(schema: z.ZodType<Answer>, response: Response): Promise<Answer> {
  const text = await response.text();
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}: ${text}`);
  return schema.parse(text ? JSON.parse(text) : undefined);
}
