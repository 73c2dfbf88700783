// The calls that a review makes to GitHub.
import { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import { commitId, pullRequest } from '@/lib/protocol/publishing';
import { type Forge, githubFailure, octokitFor, understood } from '@/server/features/forge';
import { Refusal } from '@/server/platform/refusal';
import type { Outbound } from '@/server/sandbox/network/outbound';

const PER_PAGE = 100;
const MAX_PAGES = 100;
/** GitHub asks for at least this after a secondary limit that names no time. */
const USUAL_WAIT_MS = 60_000;

/** A fault that may pass. `waitMs` is what GitHub asked for. */
export class TemporaryFailure extends Error {
  constructor(
    message: string,
    readonly waitMs?: number,
  ) {
    super(message);
  }
}

/** GitHub understood the request, and will not take its content. */
export class Unprocessable extends Error {}

const pull = z.object({
  number: z.number(),
  state: z.string(),
  title: z.string(),
  body: z.string().nullable(),
  head: z.object({ sha: commitId }),
  base: z.object({ ref: z.string() }),
});
export type Pull = z.infer<typeof pull>;

const review = z.object({ body: z.string().nullable(), html_url: pullRequest.shape.url });
const file = z.object({ filename: z.string(), patch: z.string().optional() });
const answered = z.object({
  response: z.object({ status: z.number(), headers: z.record(z.string(), z.unknown()) }),
});

export interface NewReview {
  body: string;
  comments: {
    path: string;
    body: string;
    line: number;
    side: string;
    start_line?: number;
    start_side?: string;
  }[];
}

export interface PullClient {
  get(): Promise<Pull>;
  /** At most 3,000. One that GitHub does not show has no patch. */
  files(): AsyncIterable<z.infer<typeof file>>;
  reviews(): AsyncIterable<z.infer<typeof review>>;
  /** Gives the review's address. It never approves and never blocks. */
  post(commit: string, content: NewReview): Promise<string>;
  addLabels(labels: string[]): Promise<void>;
}

export function pullClient(forge: Forge, outbound: Outbound, number: number): PullClient {
  const octokit = octokitFor(forge, outbound);
  const [owner = '', repo = ''] = forge.repository.split('/').slice(-2);
  const target = { owner, repo, pull_number: number };
  const fail = (error: unknown): never => {
    throw failureOf(forge, error);
  };

  /** Counts the pages itself: a `Link` could take the token to another host. */
  async function* paged<Item>(list: 'files' | 'reviews', item: z.ZodType<Item>): AsyncGenerator<Item> {
    for (let page = 1; page <= MAX_PAGES; page++) {
      const route = `GET /repos/{owner}/{repo}/pulls/{pull_number}/${list}` as const;
      const { data, headers } = await octokit(route, { ...target, per_page: PER_PAGE, page }).catch(fail);
      yield* understood(forge, z.array(item), data);
      if (!headers.link?.includes('rel="next"')) return;
    }
  }

  return {
    async get() {
      const { data } = await octokit('GET /repos/{owner}/{repo}/pulls/{pull_number}', target).catch(
        (error: unknown) => {
          if (answered.safeParse(error).data?.response.status !== 404) return fail(error);
          throw new Error(
            `GitHub has no pull request ${number} in ${forge.repository} that the token may see.`,
          );
        },
      );
      return understood(forge, pull, data);
    },
    files: () => paged('files', file),
    reviews: () => paged('reviews', review),
    async post(commit, content) {
      const fields = { ...target, ...content, commit_id: commit, event: 'COMMENT' } as const;
      const { data } = await octokit('POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews', fields).catch(
        fail,
      );
      return understood(forge, review, data).html_url;
    },
    async addLabels(labels) {
      const fields = { owner, repo, issue_number: number, labels };
      await octokit('POST /repos/{owner}/{repo}/issues/{issue_number}/labels', fields).catch(fail);
    },
  };
}

function failureOf(forge: Forge, error: unknown): unknown {
  const failure = githubFailure(forge, error);
  const [message = ''] = messageOf(failure).split('\n', 1);
  const { status, headers = {} } = answered.safeParse(error).data?.response ?? {};
  if (status === 422) return new Unprocessable(message);
  if (status === 403 || status === 429) {
    const after = Number(headers['retry-after']);
    if (after >= 0) return new TemporaryFailure(message, after * 1000);
    const reset = headers['x-ratelimit-remaining'] === '0' && Number(headers['x-ratelimit-reset']);
    if (reset) return new TemporaryFailure(message, reset * 1000 - Date.now());
    if (status === 429 || /rate limit/i.test(message)) return new TemporaryFailure(message, USUAL_WAIT_MS);
  }
  return failure instanceof Refusal && failure.status >= 500 ? new TemporaryFailure(message) : failure;
}
