// github.com and GitHub Enterprise. Drafts and resolved threads are only in its GraphQL API.
import { z } from 'zod';
import { headOf } from '@/lib/text/cut';
import { type Api, endOfLog } from '../api';
import { ForgeError, type ForgeFault, hasFault, unlessMissing } from '../errors';
import type { Check, Permission, Pull, Review } from '../types';
import {
  type Adapter,
  anyUrl,
  groupBy,
  id,
  many,
  newestFirst,
  oldestFirst,
  OPEN_PULLS_SHOWN,
  type Placed,
  REPOSITORIES_SHOWN,
  type RepositoryAdapter,
  ReviewPending,
  sha,
  subjectOf,
  text,
  time,
  webUrl,
} from './adapter';
import {
  author,
  branchPath,
  checkOf,
  comment,
  commentOf,
  eventOf,
  hooksAt,
  isHmacOf,
  issue,
  pullFields,
  pullOf,
  repository,
  repositoryPath,
  sharedAccountCalls,
  sharedCalls,
  status,
  written,
} from './github-like';

/** Its search takes in all of GitHub, so Berth looks through the account's own list. */
const REPOSITORIES_SEARCHED = 1000;
const INSIDERS = ['OWNER', 'MEMBER', 'COLLABORATOR'];
const EVENTS = [
  'check_run',
  'issue_comment',
  'issues',
  'pull_request',
  'pull_request_review',
  'pull_request_review_comment',
  'pull_request_review_thread',
  'push',
  'status',
];

const pull = pullFields.extend({ author_association: text }).transform(
  (one): Pull => ({
    ...pullOf(one),
    conflicts: typeof one.mergeable === 'boolean' ? !one.mergeable : undefined,
    byInsider: one.base.repo?.private || INSIDERS.includes(one.author_association),
  }),
);
const file = z.object({
  filename: z.string(),
  previous_filename: z.string().optional(),
  patch: z.string().optional(),
});
const event = z.object({
  id,
  event: z.string(),
  actor: author,
  created_at: time,
  label: z.object({ name: z.string() }).optional(),
});
const review = z.object({
  id,
  user: author,
  body: text,
  html_url: webUrl,
  state: z.string(),
  submitted_at: time.nullish(),
});
const VERDICTS: Record<string, Review['verdict']> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes_requested',
  COMMENTED: 'commented',
  DISMISSED: 'dismissed',
};
const lineComment = written.extend({
  node_id: z.string(),
  in_reply_to_id: id.nullish(),
  path: z.string(),
  line: z.int().nullish(),
  original_line: z.int().nullish(),
});

const CONCLUSIONS: Record<string, Check['status']> = {
  success: 'passed',
  neutral: 'skipped',
  skipped: 'skipped',
  stale: 'cancelled',
  cancelled: 'cancelled',
  action_required: 'pending',
};
const output = z.object({ title: text, summary: text, text });
/** A check run, or a job of Actions, which has the same id as its check run. */
const run = z
  .object({
    id,
    name: z.string(),
    conclusion: z.string().nullable(),
    html_url: anyUrl,
    output: output.optional(),
    app: z.object({ slug: text }).nullish(),
  })
  .transform(
    (one): Check => ({
      id: `${one.output && one.app?.slug !== 'github-actions' ? 'run' : 'job'}:${one.id}`,
      name: one.name,
      status: one.conclusion ? (CONCLUSIONS[one.conclusion] ?? 'failed') : 'pending',
      description: one.output?.title ?? '',
      url: one.html_url,
    }),
  );

const THREADS = `query ($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved comments(first: 1) { nodes { id } } }
  } } }
}`;
const reviewThreads = z.object({
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  nodes: many(
    z.object({ isResolved: z.boolean(), comments: z.object({ nodes: many(z.object({ id: z.string() })) }) }),
  ),
});
const threadPage = z
  .object({ repository: z.object({ pullRequest: z.object({ reviewThreads }) }) })
  .transform((data) => data.repository.pullRequest.reviewThreads);

const GRAPHQL_FAULTS: Record<string, ForgeFault> = {
  RATE_LIMITED: 'rate-limit',
  RATE_LIMIT: 'rate-limit',
  NOT_FOUND: 'not-found',
  FORBIDDEN: 'forbidden',
  INSUFFICIENT_SCOPES: 'forbidden',
};

/** Its errors come with the status 200. It lies beside Enterprise's `/api/v3`, and at the root of api.github.com. */
async function graphql<Data>(
  api: Api,
  schema: z.ZodType<Data>,
  query: string,
  variables: object,
): Promise<Data> {
  const failed = z.object({ errors: z.tuple([z.object({ type: text, message: z.string() })], z.unknown()) });
  const answer = await api.ask(z.union([failed, z.object({ data: schema })]), 'POST', '/../graphql', {
    body: { query, variables },
  });
  if (!('errors' in answer)) return answer.data;
  const [{ type, message }] = answer.errors;
  const fault = GRAPHQL_FAULTS[type] ?? 'unprocessable';
  throw new ForgeError(
    fault,
    `GitHub answered: ${headOf(message, 500)}`,
    fault === 'rate-limit' ? 60_000 : undefined,
  );
}

function noticePending(error: unknown): never {
  throw hasFault(error, 'unprocessable') && /one pending review/i.test(error.message)
    ? new ReviewPending()
    : error;
}

function inline({ path, line, startLine, body, ...rest }: Placed): object {
  const side = rest.side === 'new' ? 'RIGHT' : 'LEFT';
  const start = startLine !== undefined && startLine < line && { start_line: startLine, start_side: side };
  return { path, line, side, body, ...start };
}

function repositoryAdapter(api: Api, path: string): RepositoryAdapter {
  const repo = repositoryPath(path);
  const [owner = '', name = ''] = path.split('/').slice(-2);
  const about = (number: number): { subject: string } => ({ subject: subjectOf({ kind: 'pull', number }) });

  /** The node ids of their first comments. */
  async function resolvedThreads(number: number): Promise<Set<string>> {
    const resolved = new Set<string>();
    let after: string | null = null;
    for (let pages = 0; pages < 100; pages++) {
      const page: z.infer<typeof threadPage> = await graphql(api, threadPage, THREADS, {
        owner,
        name,
        number,
        after,
      });
      for (const { isResolved, comments } of page.nodes)
        if (isResolved) resolved.add(comments.nodes[0]?.id ?? '');
      if (!page.pageInfo.hasNextPage) break;
      after = page.pageInfo.endCursor;
    }
    return resolved;
  }

  async function checkRuns(commit: string): Promise<Check[]> {
    try {
      const page = z.object({ check_runs: many(run) }).transform((one) => one.check_runs);
      return await api.list(page, `${repo}/commits/${encodeURIComponent(commit)}/check-runs`);
    } catch (error) {
      if (!hasFault(error, 'forbidden')) throw error;
    }
    // A fine-grained token may be able to read Actions and not checks.
    const runPage = z.object({ workflow_runs: many(z.object({ id })) }).transform((one) => one.workflow_runs);
    const jobPage = z.object({ jobs: many(run) }).transform((one) => one.jobs);
    const jobs: Check[] = [];
    for (const one of await api.list(runPage, `${repo}/actions/runs`, { query: { head_sha: commit } }))
      jobs.push(...(await api.list(jobPage, `${repo}/actions/runs/${one.id}/jobs`)));
    return jobs;
  }

  return {
    ...sharedCalls(api, repo),
    async permissionOf(person) {
      const level = z.enum(['none', 'read', 'write', 'admin']) satisfies z.ZodType<Permission>;
      const answer = z.object({ permission: level, user: author });
      const found = await api
        .get(answer, `${repo}/collaborators/${encodeURIComponent(person.login)}/permission`)
        .catch(unlessMissing);
      return found?.user.id === person.id ? found.permission : 'none';
    },
    async isProtected(branch) {
      const guarded = z.object({ protected: z.boolean() });
      return (await api.get(guarded, `${repo}/branches/${branchPath(branch)}`).catch(unlessMissing))
        ?.protected;
    },
    async branchTip(branch) {
      // Unlike `/branches`, this does not lead on to a branch's new name.
      const ref = z.object({ object: z.object({ sha }) });
      return (await api.get(ref, `${repo}/git/ref/heads/${branchPath(branch)}`).catch(unlessMissing))?.object
        .sha;
    },

    pull: (number) => api.get(pull, `${repo}/pulls/${number}`, about(number)),
    async pullsFrom(branch) {
      const found = await api.list(many(pull), `${repo}/pulls`, {
        query: { state: 'all', head: `${owner}:${branch}` },
      });
      return newestFirst(found.filter(({ head, fork }) => head.branch === branch && !fork));
    },
    openPulls: () =>
      api.list(many(pull), `${repo}/pulls`, { query: { state: 'open' }, enough: OPEN_PULLS_SHOWN }),
    openPull: ({ description, ...fields }) =>
      api.ask(pull, 'POST', `${repo}/pulls`, { body: { ...fields, body: description } }),
    editPull: (number, { title, description }) =>
      api.send('PATCH', `${repo}/pulls/${number}`, { title, body: description }),
    async setDraft(number, draft) {
      const node = z.object({ node_id: z.string(), draft: z.boolean() });
      const now = await api.get(node, `${repo}/pulls/${number}`, about(number));
      if (now.draft === draft) return;
      const change = draft ? 'convertPullRequestToDraft' : 'markPullRequestReadyForReview';
      const mutation = `mutation ($id: ID!) { ${change}(input: { pullRequestId: $id }) { clientMutationId } }`;
      await graphql(api, z.object({}), mutation, { id: now.node_id });
    },
    async files(number) {
      const files = await api.list(many(file), `${repo}/pulls/${number}/files`, about(number));
      return files.map(({ filename, previous_filename, patch }) => ({
        path: filename,
        oldPath: previous_filename,
        patch,
      }));
    },

    // By creation, since an issue that changes between two pages would otherwise push another out of sight.
    changedSince: (since) =>
      api.list(many(issue), `${repo}/issues`, {
        query: { state: 'all', since, sort: 'created', direction: 'asc' },
      }),
    async labelsAdded(target) {
      const events = await api.list(many(event), `${repo}/issues/${target.number}/events`, {
        subject: subjectOf(target),
      });
      return events.flatMap(({ label, actor, ...one }) =>
        one.event === 'labeled' && label
          ? [{ id: one.id, label: label.name, actor, createdAt: one.created_at }]
          : [],
      );
    },
    comments: (target) =>
      api.list(many(comment), `${repo}/issues/${target.number}/comments`, { subject: subjectOf(target) }),

    async reviews(number) {
      const reviews = await api.list(many(review), `${repo}/pulls/${number}/reviews`, about(number));
      return reviews.flatMap(({ state, submitted_at: at, ...one }) => {
        const verdict = VERDICTS[state];
        return verdict && at ? [{ ...commentOf({ ...one, created_at: at, updated_at: at }), verdict }] : [];
      });
    },
    async threads(number) {
      const all = await api.list(many(lineComment), `${repo}/pulls/${number}/comments`, about(number));
      if (all.length === 0) return [];
      const resolved = await resolvedThreads(number);
      return groupBy(all, (one) => one.in_reply_to_id ?? one.id).map(([first, ...replies]) => ({
        id: first.id,
        path: first.path,
        line: first.line ?? first.original_line ?? undefined,
        resolved: resolved.has(first.node_id),
        comments: oldestFirst([first, ...replies].map(commentOf)),
      }));
    },
    async postReview(number, reviewing) {
      const post = async (comments: Placed[], refused: Placed[]): Promise<string> => {
        const body = {
          commit_id: reviewing.commit,
          event: 'COMMENT',
          body: reviewing.body(refused),
          comments: comments.map(inline),
        };
        return (
          await api.ask(review, 'POST', `${repo}/pulls/${number}/reviews`, { body }).catch(noticePending)
        ).html_url;
      };
      // One comment that GitHub cannot place costs the whole review.
      return post(reviewing.comments, []).catch((error: unknown) => {
        if (!hasFault(error, 'unprocessable') || reviewing.comments.length === 0) throw error;
        return post([], reviewing.comments);
      });
    },
    reply: (number, threadId, body) =>
      api
        .ask(comment, 'POST', `${repo}/pulls/${number}/comments/${encodeURIComponent(threadId)}/replies`, {
          body: { body },
          subject: `thread ${threadId}`,
        })
        .catch(noticePending),

    async checks(commit) {
      const stated = status
        .extend({ state: z.string() })
        .transform((one) => checkOf(`status:${one.id}`, one, one.state));
      const page = z.object({ statuses: many(stated) }).transform((one) => one.statuses);
      const statuses = await api.list(page, `${repo}/commits/${encodeURIComponent(commit)}/status`);
      return [...(await checkRuns(commit)), ...statuses];
    },
    async checkLog(check, maxBytes) {
      const [, kind, number] = /^(job|run):(\d+)$/.exec(check.id) ?? [];
      if (kind === 'job')
        return api.tail(`${repo}/actions/jobs/${number}/logs`, maxBytes).catch(unlessMissing);
      if (kind !== 'run') return undefined;
      const told = (await api.get(z.object({ output }), `${repo}/check-runs/${number}`)).output;
      const report = `${told.summary}\n\n${told.text}`.trim();
      return report ? endOfLog([Buffer.from(report)], maxBytes) : undefined;
    },

    async saveWebhook({ url, secret }) {
      const hook = { active: true, events: EVENTS, config: { url, secret, content_type: 'json' } };
      const [known] = await hooksAt(api, repo, url);
      // A new one is pinged unasked.
      if (!known) return api.send('POST', `${repo}/hooks`, hook);
      await api.send('PATCH', `${repo}/hooks/${known}`, hook);
      await api.send('POST', `${repo}/hooks/${known}/pings`).catch(() => {});
    },
  };
}

export const github: Adapter = {
  account: (api) => ({
    ...sharedAccountCalls(api),
    async repositories(search = '') {
      const enough = search ? REPOSITORIES_SEARCHED : REPOSITORIES_SHOWN;
      const all = await api.list(many(repository), '/user/repos', { query: { sort: 'pushed' }, enough });
      return all
        .filter(({ path }) => path.toLowerCase().includes(search.toLowerCase()))
        .slice(0, REPOSITORIES_SHOWN);
    },
  }),
  repository: repositoryAdapter,
  isSigned: (secret, body, headers) =>
    isHmacOf(secret, body, /^sha256=(.*)/.exec(headers.get('x-hub-signature-256') ?? '')?.[1]),
  event: (payload, headers) => eventOf(headers.get('x-github-event') ?? 'unnamed', payload),
};
