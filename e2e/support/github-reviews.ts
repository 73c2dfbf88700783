// A stand-in for GitHub's pull requests and reviews, over a real repository. It shares no code with Berth's reading of diffs.
import { createHmac, randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { createRequire } from 'node:module';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { forgeName } from './forges';
import type { Service } from './git-servers';
import type { Files, Repository } from './repository';

type Answer = [status: number, body: unknown, headers?: Record<string, string>];

const side = z.enum(['LEFT', 'RIGHT']);
const comment = z.strictObject({
  path: z.string(),
  body: z.string().min(1).max(65_536),
  line: z.int(),
  side,
  start_line: z.int().optional(),
  start_side: side.optional(),
});
const newReview = z.strictObject({
  commit_id: z.string(),
  event: z.literal('COMMENT'),
  body: z.string().min(1).max(65_536),
  comments: z.array(comment),
});

const payload = z.looseObject({
  action: z.string(),
  repository: z.looseObject({}),
  pull_request: z.looseObject({ head: z.looseObject({}), base: z.looseObject({}) }),
});
const definitions = z.array(z.object({ name: z.string(), examples: z.array(z.unknown()) }));
const PUBLISHED = definitions.parse(createRequire(import.meta.url)('@octokit/webhooks-examples'));

/** GitHub's published payloads for one event. */
export const examplesOf = (event: string): unknown[] =>
  PUBLISHED.find(({ name }) => name === event)?.examples ?? [];

export function deliver(url: string, secret: string, event: string, content: unknown): Promise<Response> {
  const body = typeof content === 'string' ? content : JSON.stringify(content);
  const headers = {
    'x-github-event': event,
    'x-github-delivery': randomUUID(),
    'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
  };
  return fetch(url, { method: 'POST', headers, body });
}

/** GitHub shows no diff for a file that is too large. */
const MAX_PATCH_LINES = 3000;

export class StandInPull {
  state = 'open';
  /** What differs from the published example, such as `draft`. */
  fields: object = {};
  readonly comments: { body: string }[] = [];
  readonly reviews: (Partial<z.infer<typeof newReview>> & { body: string })[] = [];
  readonly labels: string[] = [];
  /** The method and the end of the path of each request. */
  readonly requests: string[] = [];
  /** May answer in GitHub's place. `serve` does what GitHub would. */
  intercept?: (request: string, serve: () => Answer) => Answer | Promise<Answer>;
  readonly #head: string;

  constructor(
    private readonly repository: Repository,
    private readonly token: string,
    readonly number: number,
    readonly title: string,
  ) {
    this.#head = `refs/pull/${number}/head`;
    repository.git('update-ref', this.#head, 'main');
  }

  /** As from a fork: the commit is on no branch of the repository. `prepare` may move and delete files first. */
  push(files: Files, prepare?: () => void): void {
    const { repository } = this;
    repository.git('checkout', '--quiet', '--detach', this.#head);
    prepare?.();
    repository.commit(this.title, files);
    repository.git('update-ref', this.#head, 'HEAD');
    repository.git('checkout', '--quiet', 'main');
  }

  get commit(): string {
    return this.repository.git('rev-parse', this.#head);
  }

  /** The published example of this action, made to speak of this pull request. */
  event(action: string): z.infer<typeof payload> {
    const examples = examplesOf('pull_request').map((example) => payload.parse(example));
    const example = payload.parse(examples.find((candidate) => candidate.action === action));
    const { number, title, state } = this;
    const { head, base } = example.pull_request;
    const ends = { head: { ...head, sha: this.commit }, base: { ...base, ref: 'main' } };
    return {
      ...example,
      number,
      repository: { ...example.repository, full_name: forgeName(this.repository) },
      pull_request: { ...example.pull_request, number, title, state, ...ends, ...this.fields },
    };
  }

  readonly service: Service = (request, response) => {
    const url = new URL(request.url ?? '', `https://${request.headers.host}`);
    const own = new RegExp(
      `^/api/v3/repos/${forgeName(this.repository)}/(pulls|issues)/${this.number}(/\\w+)?$`,
    );
    const [, kind, rest = ''] = own.exec(url.pathname) ?? [];
    if (!kind) return false;
    const name = `${request.method} ${kind}${rest}`;
    this.requests.push(name);
    void text(request).then(async (sent) => {
      const serve = (): Answer => this.#answer(name, request, url, sent && JSON.parse(sent));
      const [status, body, headers] = await (this.intercept ? this.intercept(name, serve) : serve());
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(body));
    });
    return true;
  };

  #answer(name: string, { headers }: IncomingMessage, url: URL, body: unknown): Answer {
    if (headers.authorization !== `Bearer ${this.token}`) return [401, { message: 'Bad credentials' }];
    const { user, created_at } = this.event('opened').pull_request;
    const written = (anchor: string, id: number, content?: { body: string }): object => ({
      id: id + 1,
      user,
      body: content?.body,
      html_url: `${url.origin}/pull/${this.number}#${anchor}-${id + 1}`,
    });
    const shown = (at: number): object => ({
      ...written('pullrequestreview', at, this.reviews[at]),
      state: 'COMMENTED',
      submitted_at: created_at,
    });
    const shownComment = (at: number): object => ({
      ...written('issuecomment', at, this.comments[at]),
      created_at,
      updated_at: created_at,
    });
    switch (name) {
      case 'GET pulls':
        return [200, this.event('opened').pull_request];
      case 'GET pulls/files':
        return pageOf(url, this.#files(this.commit));
      case 'GET pulls/reviews':
        return pageOf(url, [...this.reviews.keys()].map(shown));
      case 'POST pulls/reviews': {
        const review = newReview.safeParse(body).data;
        const files = review ? this.#files(review.commit_id) : [];
        const fits = review?.comments.every((one) =>
          isInDiff(one, files.find(({ filename }) => filename === one.path)?.patch),
        );
        if (review && fits) return [200, shown(this.reviews.push(review) - 1)];
        return [
          422,
          {
            message: 'Unprocessable Entity',
            errors: ['Pull request review thread line must be part of the diff'],
          },
        ];
      }
      case 'GET pulls/comments':
        return [200, []];
      case 'GET issues/comments':
        return pageOf(url, [...this.comments.keys()].map(shownComment));
      case 'POST issues/comments':
        return [201, shownComment(this.comments.push(z.strictObject({ body: z.string() }).parse(body)) - 1)];
      case 'POST issues/labels':
        this.labels.push(...z.object({ labels: z.array(z.string()).min(1) }).parse(body).labels);
        return [200, this.labels.map((label) => ({ name: label }))];
      default:
        return [404, { message: 'Not Found' }];
    }
  }

  #files(commit: string): { filename: string; patch?: string }[] {
    const diff = (...options: string[]): string =>
      this.repository.git('diff', '-M', ...options, `main...${commit}`);
    const patches = diff().split(/^(?=diff --git )/m);
    return diff('--name-only', '-z')
      .split('\0')
      .filter(Boolean)
      .map((filename, at) => {
        const patch = /^@@ [^]*/m.exec(patches[at] ?? '')?.[0].replace(/\n$/, '');
        return { filename, patch: patch && patch.split('\n').length <= MAX_PATCH_LINES ? patch : undefined };
      });
  }
}

function pageOf(url: URL, items: unknown[]): Answer {
  const size = Math.min(Number(url.searchParams.get('per_page') ?? 30), 100);
  const page = Number(url.searchParams.get('page') ?? 1);
  url.searchParams.set('page', String(page + 1));
  const headers = page * size < items.length ? { link: `<${url.href}>; rel="next"` } : undefined;
  return [200, items.slice((page - 1) * size, page * size), headers];
}

function isInDiff({ line, side: wanted, start_line: start }: z.infer<typeof comment>, patch = ''): boolean {
  if (start !== undefined && start >= line) return false;
  return [...patch.matchAll(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm)].some((header) => {
    const [first, count = '1'] = wanted === 'LEFT' ? header.slice(1, 3) : header.slice(3, 5);
    return Number(first) <= (start ?? line) && line < Number(first) + Number(count);
  });
}
