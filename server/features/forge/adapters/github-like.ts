// The part of GitHub's API that Gitea has copied faithfully.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import type { Api } from '../api';
import type { AccountClient, Check, Comment, ForgeEvent, ForgeRepository, Issue, Pull } from '../types';
import {
  anyUrl,
  GHOST,
  id,
  many,
  type RepositoryAdapter,
  sha,
  subjectOf,
  text,
  time,
  webUrl,
} from './adapter';

export const user = z.object({ id, login: z.string() });
export const author = user.nullish().transform((one) => one ?? GHOST);

export const repository = z
  .object({
    full_name: z.string(),
    clone_url: z.string(),
    ssh_url: text,
    private: z.boolean(),
    description: text,
  })
  .transform(
    ({ full_name, clone_url, ssh_url, ...rest }): ForgeRepository => ({
      path: full_name,
      httpsUrl: clone_url,
      sshUrl: ssh_url,
      ...rest,
    }),
  );

export const written = z.object({
  id,
  user: author,
  body: text,
  html_url: webUrl,
  created_at: time,
  updated_at: time,
});

function writtenOf(one: Omit<z.infer<typeof written>, 'id'>): Omit<Comment, 'id' | 'own'> {
  return {
    author: one.user,
    body: one.body,
    url: one.html_url,
    createdAt: one.created_at,
    updatedAt: one.updated_at,
  };
}

export const commentOf = (one: z.infer<typeof written>): Comment => ({
  id: one.id,
  ...writtenOf(one),
  own: false,
});
export const comment = written.transform(commentOf);

const numbered = written.omit({ id: true }).extend({
  number: z.int(),
  title: z.string(),
  state: z.enum(['open', 'closed']),
  labels: many(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])),
});

export const issue = numbered.extend({ pull_request: z.object({}).nullish() }).transform((one): Issue => {
  const { number, title, state, labels } = one;
  return { kind: one.pull_request ? 'pull' : 'issue', number, title, state, labels, ...writtenOf(one) };
});

const end = z.object({
  ref: z.string(),
  label: text,
  sha: text,
  repo: z.object({ id, private: z.boolean().optional() }).nullish(),
});
export const pullFields = numbered.extend({
  draft: z.boolean().default(false),
  merged_at: time.nullish(),
  mergeable: z.boolean().nullish(),
  head: end,
  base: end,
});

export function pullOf(one: z.infer<typeof pullFields>): Pull {
  const { number, title, draft, labels, head, base } = one;
  return {
    ...writtenOf(one),
    number,
    title,
    draft,
    labels,
    state: one.merged_at ? 'merged' : one.state,
    head: { branch: head.ref, commit: head.sha, ref: `refs/pull/${number}/head` },
    base: { branch: base.ref },
    fork: head.repo?.id !== base.repo?.id,
    byInsider: base.repo?.private || undefined,
  };
}

export const status = z.object({ id, context: z.string(), description: text, target_url: anyUrl });
const STATUSES: Record<string, Check['status']> = {
  pending: 'pending',
  success: 'passed',
  warning: 'passed',
  skipped: 'skipped',
};

export function checkOf(checkId: string, one: z.infer<typeof status>, state: string): Check {
  const { context: name, description, target_url: url } = one;
  return { id: checkId, name, status: STATUSES[state] ?? 'failed', description, url };
}

export const repositoryPath = (path: string): string =>
  `/repos/${branchPath(path.split('/').slice(-2).join('/'))}`;
export const branchPath = (branch: string): string => branch.split('/').map(encodeURIComponent).join('/');

export async function hooksAt(api: Api, repo: string, url: string): Promise<string[]> {
  const hook = z.object({ id, config: z.object({ url: text }) });
  const hooks = await api.list(many(hook), `${repo}/hooks`);
  return hooks.filter(({ config }) => config.url === url).map((one) => one.id);
}

type Shared =
  'repository' | 'issue' | 'addLabels' | 'comment' | 'editComment' | 'setStatus' | 'removeWebhook';

export function sharedCalls(api: Api, repo: string): Pick<RepositoryAdapter, Shared> {
  return {
    repository: () => api.get(repository, repo),
    issue: (target) => api.get(issue, `${repo}/issues/${target.number}`, { subject: subjectOf(target) }),
    addLabels: ({ number }, labels) => api.send('POST', `${repo}/issues/${number}/labels`, { labels }),
    comment: (target, body) =>
      api.ask(comment, 'POST', `${repo}/issues/${target.number}/comments`, {
        body: { body },
        subject: subjectOf(target),
      }),
    editComment: (_target, commentId, body) =>
      api.ask(comment, 'PATCH', `${repo}/issues/comments/${encodeURIComponent(commentId)}`, {
        body: { body },
        subject: `comment ${commentId}`,
      }),
    setStatus: (commit, { name, description, url, ...wanted }) =>
      api.send('POST', `${repo}/statuses/${encodeURIComponent(commit)}`, {
        state: { pending: 'pending', passed: 'success', failed: 'failure' }[wanted.status],
        context: name,
        description,
        target_url: url,
      }),
    async removeWebhook(url) {
      for (const hook of await hooksAt(api, repo, url)) await api.send('DELETE', `${repo}/hooks/${hook}`);
    },
  };
}

export function sharedAccountCalls(api: Api): Omit<AccountClient, 'repositories'> {
  return {
    currentUser: () => api.get(user, '/user'),
    addDeployKey: (path, { title, key, write }) =>
      api.send('POST', `${repositoryPath(path)}/keys`, { title, key, read_only: !write }),
  };
}

export function isHmacOf(secret: string, body: Buffer, hex: string | null | undefined): boolean {
  if (!hex || !/^[0-9a-f]{64}$/.test(hex)) return false;
  return timingSafeEqual(Buffer.from(hex, 'hex'), createHmac('sha256', secret).update(body).digest());
}

const titled = z.object({
  number: z.int().min(1),
  title: z.string(),
  updated_at: time.optional().catch(undefined),
});
const onPull = z.object({
  pull_request: titled.extend({ head: z.object({ sha: z.string(), ref: z.string() }) }),
});
const onIssue = z.object({ issue: titled.extend({ pull_request: z.object({}).nullish() }) });
const envelope = z.object({
  action: z.string().nullish(),
  repository: z.object({ full_name: z.string() }).nullish(),
});

const ACTIONS: Record<string, ForgeEvent['action']> = {
  opened: 'opened',
  reopened: 'reopened',
  closed: 'closed',
  synchronize: 'pushed',
  synchronized: 'pushed',
  ready_for_review: 'ready',
  labeled: 'labelled',
  label_updated: 'labelled',
};

export function eventOf(name: string, payload: unknown): ForgeEvent {
  const { action: said, repository: origin } = envelope.parse(payload);
  const about = { name: said ? `${name}.${said}` : name, repository: origin?.full_name };
  const action = ACTIONS[said ?? ''] ?? 'other';
  if (name === 'ping') return { ...about, kind: 'ping' };
  if (name.startsWith('pull_request')) {
    const { number, title, head, updated_at: updatedAt } = onPull.parse(payload).pull_request;
    const pull = {
      target: { kind: 'pull', number },
      title,
      updatedAt,
      commit: head.sha,
      branch: head.ref,
    } as const;
    return name === 'pull_request'
      ? { ...about, ...pull, kind: 'pull', action }
      : { ...about, ...pull, kind: 'review' };
  }
  if (name === 'issues' || name === 'issue_comment') {
    const { number, title, pull_request, updated_at: updatedAt } = onIssue.parse(payload).issue;
    const target = { kind: pull_request ? 'pull' : 'issue', number } as const;
    return name === 'issues'
      ? { ...about, target, title, updatedAt, kind: target.kind, action }
      : { ...about, target, title, updatedAt, kind: 'comment' };
  }
  if (name === 'status') return { ...about, kind: 'check', commit: z.object({ sha }).parse(payload).sha };
  if (name === 'check_run') {
    const { check_run } = z.object({ check_run: z.object({ head_sha: sha }) }).parse(payload);
    return { ...about, kind: 'check', commit: check_run.head_sha };
  }
  if (name === 'push' || name === 'delete') {
    const { ref, after } = z.object({ ref: z.string(), after: sha.optional() }).parse(payload);
    return { ...about, kind: 'push', branch: ref.replace(/^refs\/heads\//, ''), commit: after };
  }
  return { ...about, kind: 'other' };
}
