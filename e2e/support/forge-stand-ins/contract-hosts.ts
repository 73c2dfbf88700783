// The three forges that the contract suite runs on, each with the same things that people and CI do there.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { ForgeKind } from '@/lib/protocol/forge';
import type { Target } from '@/server/features/forge';
import { startHttpGitHost } from '../git-servers';
import { type GiteaRepository, type NewGiteaReview, startGitea } from '../gitea';
import { createRepository, type Files } from '../repository';
import { until } from '../until';
import { standInGithub } from './github';
import { standInGitlab } from './gitlab';
import type { Pull, Topic } from './model';
import type { Exchange } from './serve';

/** So few that every list has several pages. */
const PER_PAGE = 3;

export interface Person {
  id: number;
  login: string;
  token: string;
}

type Awaitable<Value> = Value | Promise<Value>;

/** One private repository. The writer does what is not said to be another's doing. */
export interface ContractHost {
  url: string;
  repository: string;
  people: Record<'owner' | 'writer' | 'reader' | 'stranger', Person>;
  /** A stand-in's. */
  exchanges?: Exchange[];
  commit(
    files: Record<string, Files[string] | null>,
    where?: { branch?: string; from?: string },
  ): Awaitable<string>;
  deleteBranch(branch: string): Awaitable<unknown>;
  protect(branch: string): Awaitable<unknown>;
  openIssue(title: string, body?: string): Awaitable<number>;
  /** The reader's, from a branch of their fork that has this name. */
  openForkPull(branch: string): Awaitable<number>;
  close(target: Target): Awaitable<unknown>;
  merge(number: number): Awaitable<unknown>;
  label(target: Target, name: string, added: boolean): Awaitable<unknown>;
  comment(target: Target, body: string): Awaitable<unknown>;
  /** As the forge stores them. */
  rawComments(target: Target): Awaitable<string[]>;
  review(number: number, by: 'owner' | 'writer', review: NewGiteaReview): Awaitable<unknown>;
  hasPendingReview(number: number): Awaitable<boolean>;
  /** Only GitLab can. */
  makeConfidential?(issue: Target): void;
  /** One that may comment, and may not ask whose it is. GitLab has none. */
  namelessToken?(): Awaitable<string>;
  /** Gitea has no API for it. */
  resolveThreads?(number: number): void;
  /** Makes a commit on which a job of the forge's own CI fails with this log. */
  failJob(branch: string, log: string[]): Awaitable<string>;
  deployKeys(): Awaitable<{ title: string; write: boolean }[]>;
  webhooks(): Awaitable<number>;
  stop(): Awaitable<unknown>;
}

export function startContractHost(kind: ForgeKind, files: Files): Promise<ContractHost> {
  return kind === 'gitea' ? realGitea(files) : standIn(kind, files);
}

async function standIn(kind: 'github' | 'gitlab', files: Files): Promise<ContractHost> {
  const root = mkdtempSync(join(tmpdir(), 'berth-forge-'));
  const [host, storage] = [await startHttpGitHost(root, ''), await startHttpGitHost(root, '')];
  const repository = createRepository(root, files);
  const options = { name: kind === 'gitlab' ? 'team/shop/app' : 'team/app', maxPerPage: PER_PAGE };
  const { model, service, exchanges } =
    kind === 'gitlab'
      ? standInGitlab(repository, options)
      : standInGithub(repository, { ...options, storage: `http://127.0.0.1:${storage.port}` });
  host.services = storage.services = [service];
  const people = {
    owner: model.addAccount('owner', 'admin'),
    writer: model.addAccount('writer', 'write'),
    reader: model.addAccount('reader', 'read', 'github_pat_of_the_reader'),
    stranger: model.addAccount('stranger', 'none'),
  };
  function topicOf({ kind: sort, number }: Target): Topic {
    const topic = model.find(number, sort);
    if (!topic) throw new Error(`There is no ${sort} ${number}.`);
    return topic;
  }
  function pullOf(number: number): Pull {
    const pull = model.pulls.find((one) => one.number === number);
    if (!pull) throw new Error(`There is no pull request ${number}.`);
    return pull;
  }
  return {
    url: `http://127.0.0.1:${host.port}`,
    repository: options.name,
    people,
    exchanges,
    commit: (changes, where) => model.commit(changes, where),
    deleteBranch: (branch) => repository.git('branch', '-D', branch),
    protect: (branch) => model.protectedBranches.add(branch),
    openIssue: (title, body) => model.openIssue(people.writer, title, body).number,
    openForkPull: (branch) => model.openPull(people.reader, 'From a fork', branch, { fork: true }).number,
    close: (target) => model.close(topicOf(target)),
    merge: (number) => model.merge(pullOf(number)),
    label: (target, name, added) => model.label(people.writer, topicOf(target), name, added),
    comment: (target, body) => model.comment(people.writer, topicOf(target), body),
    rawComments: (target) => topicOf(target).comments.map(({ body }) => body),
    review(number, by, { event = 'COMMENT', body = '', comments = [] }) {
      model.review(
        people[by],
        pullOf(number),
        event,
        body,
        comments.map(({ line, ...rest }) => ({ ...rest, newLine: line })),
      );
    },
    hasPendingReview: (number) => pullOf(number).reviews.some(({ verdict }) => verdict === 'PENDING'),
    makeConfidential(issue) {
      topicOf(issue).confidential = true;
    },
    namelessToken: () => model.addAccount('app', 'write', 'ghs_of_an_app').token,
    resolveThreads(number) {
      for (const thread of pullOf(number).threads) thread.resolved = true;
    },
    failJob(branch, log) {
      const commit = model.commit({ 'ci.txt': branch }, { branch, from: 'main' });
      model.setStatus({
        commit,
        name: 'test',
        state: 'failure',
        description: '',
        log: `${log.join('\n')}\n`,
      });
      return commit;
    },
    deployKeys: () => model.deployKeys,
    webhooks: () => model.hooks.size,
    stop() {
      host.close();
      storage.close();
      rmSync(root, { recursive: true, force: true });
    },
  };
}

async function realGitea(files: Files): Promise<ContractHost> {
  const gitea = await startGitea(
    `[api]\nMAX_RESPONSE_ITEMS = ${PER_PAGE}\nDEFAULT_PAGING_NUM = ${PER_PAGE}\n[actions]\nENABLED = true\n`,
  );
  const create = (login: string): ReturnType<typeof gitea.createUser> => gitea.createUser(login);
  const people = {
    owner: await create('owner'),
    writer: await create('writer'),
    reader: await create('reader'),
    stranger: await create('stranger'),
  };
  const owned = await people.owner.createRepository(files, { name: 'app' });
  await owned.addCollaborator(people.writer, 'write');
  await owned.addCollaborator(people.reader, 'read');
  const repository = owned.as(people.writer);
  return {
    url: gitea.url,
    repository: owned.name,
    people,
    commit: (changes, where) => repository.commit(changes, where),
    deleteBranch: (branch) => repository.deleteBranch(branch),
    protect: (branch) => owned.call('POST', '/branch_protections', { rule_name: branch }),
    openIssue: (title, body) => repository.openIssue(title, body),
    async openForkPull(branch) {
      await owned.as(people.reader).fork();
      return owned.as(people.reader).openPull('From a fork', `reader:${branch}`);
    },
    close: ({ number }) => repository.setState(number, 'closed'),
    merge: (number) => repository.merge(number),
    label: ({ number }, name, added) =>
      added ? repository.addLabel(number, name) : repository.removeLabel(number, name),
    comment: ({ number }, body) => repository.comment(number, body),
    rawComments: async ({ number }) => (await repository.comments(number)).map(({ body }) => body),
    review: (number, by, review) => owned.as(people[by]).review(number, review),
    hasPendingReview: async (number) =>
      (await owned.reviews(number)).some(({ state }) => state === 'PENDING'),
    async failJob(branch, log) {
      const workflow = 'on: push\njobs:\n  test:\n    runs-on: any\n    steps:\n      - run: npm test\n';
      // After a run elsewhere, a run's id is not its number.
      await people.stranger
        .createRepository({ '.gitea/workflows/ci.yml': workflow })
        .then((other) =>
          until(
            'the other run',
            async () =>
              (await other.json(z.object({ total_count: z.number() }), 'GET', '/actions/runs')).total_count >
              0,
          ),
        );
      const commit = await repository.commit(
        { '.gitea/workflows/ci.yml': workflow },
        { branch, from: 'main' },
      );
      await actAsRunner(gitea.url, owned, log);
      return commit;
    },
    namelessToken: () => people.owner.createToken(['write:repository', 'write:issue']),
    async deployKeys() {
      const keys = await owned.json(
        z.array(z.object({ title: z.string(), read_only: z.boolean() })),
        'GET',
        '/keys',
      );
      return keys.map(({ title, read_only }) => ({ title, write: !read_only }));
    },
    webhooks: async () => (await owned.json(z.array(z.unknown()), 'GET', '/hooks')).length,
    stop: () => gitea.close(),
  };
}

/** Takes the waiting job as Gitea's runner would, and reports that it failed. */
export async function actAsRunner(url: string, repository: GiteaRepository, log: string[]): Promise<void> {
  const headers = new Headers({ 'content-type': 'application/json' });
  async function call(name: string, body: object): Promise<unknown> {
    const address = `${url}/api/actions/runner.v1.RunnerService/${name}`;
    const answer = await fetch(address, { method: 'POST', headers, body: JSON.stringify(body) });
    if (!answer.ok) throw new Error(`Gitea refused the runner's ${name}: ${await answer.text()}`);
    return answer.json();
  }
  const withToken = z.object({ token: z.string() });
  const { token } = await repository.json(withToken, 'POST', '/actions/runners/registration-token');
  const registered = z.object({ runner: withToken.extend({ uuid: z.string() }) });
  const { runner } = registered.parse(await call('Register', { name: 'tests', token, labels: ['any'] }));
  headers.set('x-runner-uuid', runner.uuid);
  headers.set('x-runner-token', runner.token);
  const fetched = z.object({ task: z.object({ id: z.string() }).optional() });
  const { id } = await until('a job', async () => fetched.parse(await call('FetchTask', {})).task);
  const time = new Date().toISOString();
  await call('UpdateLog', { taskId: id, rows: log.map((content) => ({ time, content })), noMore: true });
  await call('UpdateTask', { state: { id, result: 'RESULT_FAILURE', stoppedAt: time } });
}
