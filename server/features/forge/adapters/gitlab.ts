// gitlab.com and GitLab on one's own server.
import { createHash, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import type { Api } from '../api';
import { ForgeError, hasFault, unlessMissing } from '../errors';
import type {
  Check,
  Comment,
  ForgeEvent,
  ForgeRepository,
  ForgeUser,
  Issue,
  Pull,
  Review,
  Target,
} from '../types';
import {
  type Adapter,
  anyUrl,
  GHOST,
  id,
  many,
  newestFirst,
  oldestFirst,
  OPEN_PULLS_SHOWN,
  type Placed,
  REPOSITORIES_SHOWN,
  type RepositoryAdapter,
  sha,
  text,
  time,
  webUrl,
} from './adapter';

const DRAFT = /^(?:\s*(?:draft:|\[draft\]|\(draft\)))+\s*/i;
const EVENTS = {
  push_events: true,
  issues_events: true,
  merge_requests_events: true,
  note_events: true,
  pipeline_events: true,
};

const user = z
  .object({ id, username: z.string() })
  .transform((one): ForgeUser => ({ id: one.id, login: one.username }));
const author = user.nullish().transform((one) => one ?? GHOST);
const project = z
  .object({
    path_with_namespace: z.string(),
    http_url_to_repo: z.string(),
    ssh_url_to_repo: text,
    visibility: text,
    description: text,
  })
  .transform(
    (one): ForgeRepository => ({
      path: one.path_with_namespace,
      httpsUrl: one.http_url_to_repo,
      sshUrl: one.ssh_url_to_repo,
      private: one.visibility !== 'public',
      description: one.description,
    }),
  );

const numbered = z.object({
  iid: z.int(),
  title: z.string(),
  description: text,
  state: z.string(),
  labels: many(z.string()),
  author,
  web_url: webUrl,
  created_at: time,
  updated_at: time,
});

function issueOf(one: z.infer<typeof numbered>): Omit<Issue, 'kind'> {
  return {
    number: one.iid,
    title: one.title,
    body: one.description,
    // A merge request is locked while it is being merged.
    state: one.state === 'opened' || one.state === 'locked' ? 'open' : 'closed',
    labels: one.labels,
    author: one.author,
    url: one.web_url,
    createdAt: one.created_at,
    updatedAt: one.updated_at,
  };
}
/** Nothing for a confidential one, whose words would reach everybody in the project, and a branch's name. */
const issueOfKind = (kind: Target['kind']): z.ZodType<Issue | undefined> =>
  numbered
    .extend({ confidential: z.boolean().nullish() })
    .transform((one) => (one.confidential ? undefined : { kind, ...issueOf(one) }));

const pull = numbered
  .extend({
    draft: z.boolean(),
    sha: text,
    source_branch: z.string(),
    target_branch: z.string(),
    source_project_id: id.nullable(),
    target_project_id: id,
    has_conflicts: z.boolean().optional(),
    detailed_merge_status: text,
  })
  .transform((one): Pull => {
    const shared = issueOf(one);
    const isChecked = !['unchecked', 'checking', 'preparing'].includes(one.detailed_merge_status);
    return {
      ...shared,
      title: one.title.replace(DRAFT, ''),
      state: one.state === 'merged' ? 'merged' : shared.state,
      draft: one.draft,
      head: { branch: one.source_branch, commit: one.sha, ref: `refs/merge-requests/${one.iid}/head` },
      base: { branch: one.target_branch },
      fork: one.source_project_id !== one.target_project_id,
      conflicts: isChecked ? one.has_conflicts : undefined,
    };
  });
const diffRefs = z.object({
  diff_refs: z.object({ base_sha: text, start_sha: text, head_sha: text }).nullish(),
});
const diff = z.object({ new_path: z.string(), old_path: z.string(), diff: text });
const labelEvent = z.object({
  id,
  action: z.string(),
  user: author,
  created_at: time,
  label: z.object({ name: z.string() }).nullish(),
});

const note = z.object({
  id,
  author,
  body: text,
  created_at: time,
  updated_at: time,
  system: z.boolean(),
  internal: z.boolean().nullish(),
  resolved: z.boolean().nullish(),
  position: z.object({ new_path: text, new_line: z.int().nullish(), old_line: z.int().nullish() }).nullish(),
});
type Note = z.infer<typeof note>;
const discussion = z.object({ id: z.string(), notes: many(note) });
/** An internal note is kept from some who would read the answer to it. */
const isPublic = ({ system, internal }: Note): boolean => !system && !internal;

const STATUSES: Record<string, Check['status']> = {
  success: 'passed',
  failed: 'failed',
  canceled: 'cancelled',
  canceling: 'cancelled',
  skipped: 'skipped',
  manual: 'skipped',
};
/** A job of GitLab CI is one too, with the job's id. */
const status = z
  .object({
    id,
    name: z.string(),
    status: z.string(),
    description: text,
    target_url: anyUrl,
    allow_failure: z.boolean().nullish(),
  })
  .transform((one): Check => {
    const check = { id: one.id, name: one.name, description: one.description, url: one.target_url };
    if (one.status === 'failed' && one.allow_failure)
      return { ...check, status: 'skipped', description: 'It failed, which is allowed.' };
    return { ...check, status: STATUSES[one.status] ?? 'pending' };
  });

const titleOf = (title: string, draft: boolean): string =>
  draft ? `Draft: ${title.replace(DRAFT, '')}` : title;

function commentOf(one: Note, page: string): Comment {
  const { body, created_at: createdAt, updated_at: updatedAt } = one;
  return {
    id: one.id,
    author: one.author,
    body,
    url: `${page}#note_${one.id}`,
    createdAt,
    updatedAt,
    own: false,
  };
}

function repositoryAdapter(api: Api, path: string): RepositoryAdapter {
  const repo = `/projects/${encodeURIComponent(path)}`;
  const requests = `${repo}/merge_requests`;
  const pathOf = ({ kind, number }: Target): string =>
    `${kind === 'pull' ? requests : `${repo}/issues`}/${number}`;
  async function getIssue(target: Target): Promise<Issue> {
    const subject = `${target.kind === 'pull' ? 'merge request' : 'issue'} ${target.number}`;
    const issue = await api.get(issueOfKind(target.kind), pathOf(target), { subject });
    if (issue) return issue;
    throw new ForgeError('not-found', `GitLab's ${subject} is confidential, so Berth does not read it.`);
  }
  const getPull = (number: number): Promise<Pull> =>
    api.get(pull, `${requests}/${number}`, { subject: `merge request ${number}` });
  const discussions = (number: number): Promise<z.infer<typeof discussion>[]> =>
    api.list(many(discussion), `${requests}/${number}/discussions`);

  /** A note does not know its own address. */
  async function write(
    method: 'POST' | 'PUT',
    target: Target,
    rest: string,
    body: string,
    subject?: string,
  ): Promise<Comment> {
    const { url } = await getIssue(target);
    return commentOf(await api.ask(note, method, pathOf(target) + rest, { body: { body }, subject }), url);
  }

  async function hooksAt(url: string): Promise<string[]> {
    const hooks = await api.list(many(z.object({ id, url: z.string() })), `${repo}/hooks`);
    return hooks.filter((hook) => hook.url === url).map((hook) => hook.id);
  }

  /** Gives those that it could not place. Those that an earlier attempt placed stay as they are. */
  async function placeAll(number: number, commit: string, comments: Placed[]): Promise<Placed[]> {
    const { diff_refs: refs } = await api.get(diffRefs, `${requests}/${number}`);
    if (refs?.head_sha !== commit) return comments;
    const present = (await discussions(number)).flatMap(({ notes }) => notes.slice(0, 1));
    const refused: Placed[] = [];
    for (const one of comments) {
      const place = {
        new_path: one.path,
        old_path: one.oldPath,
        new_line: one.newLine,
        old_line: one.oldLine,
      };
      const isThere = ({ body, position: at }: Note): boolean =>
        body === one.body &&
        at?.new_path === one.path &&
        (at.new_line ?? at.old_line) === (one.newLine ?? one.oldLine);
      if (present.some(isThere)) continue;
      const position = { position_type: 'text', ...refs, ...place };
      await api
        .send('POST', `${requests}/${number}/discussions`, { body: one.body, position })
        .catch((error: unknown) => {
          if (!hasFault(error, 'unprocessable')) throw error;
          refused.push(one);
        });
    }
    return refused;
  }

  return {
    repository: () => api.get(project, repo),
    async permissionOf(person) {
      const member = z.object({ access_level: z.int() });
      const found = person.id
        ? await api.get(member, `${repo}/members/all/${encodeURIComponent(person.id)}`).catch(unlessMissing)
        : undefined;
      const level = found?.access_level ?? 0;
      if (level >= 40) return 'admin';
      if (level >= 30) return 'write';
      return level >= 10 ? 'read' : 'none';
    },
    async isProtected(branch) {
      const guarded = z.object({ protected: z.boolean() });
      return (
        await api
          .get(guarded, `${repo}/repository/branches/${encodeURIComponent(branch)}`)
          .catch(unlessMissing)
      )?.protected;
    },
    async branchTip(branch) {
      const tip = z.object({ commit: z.object({ id: sha }) });
      return (
        await api.get(tip, `${repo}/repository/branches/${encodeURIComponent(branch)}`).catch(unlessMissing)
      )?.commit.id;
    },

    pull: getPull,
    async pullsFrom(branch) {
      const found = await api.list(many(pull), requests, { query: { state: 'all', source_branch: branch } });
      return newestFirst(found.filter(({ head, fork }) => head.branch === branch && !fork));
    },
    openPulls: () => api.list(many(pull), requests, { query: { state: 'opened' }, enough: OPEN_PULLS_SHOWN }),
    openPull: ({ head, base, title, description, draft }) =>
      api.ask(pull, 'POST', requests, {
        body: { source_branch: head, target_branch: base, title: titleOf(title, draft), description },
      }),
    async editPull(number, changes) {
      const title = changes.title && titleOf(changes.title, (await getPull(number)).draft);
      await api.send('PUT', `${requests}/${number}`, { title, description: changes.description });
    },
    async setDraft(number, draft) {
      const now = await getPull(number);
      if (now.draft !== draft)
        await api.send('PUT', `${requests}/${number}`, { title: titleOf(now.title, draft) });
    },
    async files(number) {
      return (await api.list(many(diff), `${requests}/${number}/diffs`)).map((one) => ({
        path: one.new_path,
        oldPath: one.old_path === one.new_path ? undefined : one.old_path,
        patch: one.diff.startsWith('@@') ? one.diff.replace(/\n$/, '') : undefined,
      }));
    },

    issue: getIssue,
    async changedSince(since) {
      const query = { state: 'all', scope: 'all', updated_after: since, order_by: 'created_at', sort: 'asc' };
      const issues = await api
        .list(many(issueOfKind('issue')), `${repo}/issues`, { query })
        .catch((error: unknown) => {
          // The project keeps its issues elsewhere.
          if (hasFault(error, 'forbidden')) return [];
          throw error;
        });
      const pulls = await api.list(many(issueOfKind('pull')), requests, { query });
      return oldestFirst([...issues, ...pulls].filter((one) => one !== undefined));
    },
    async labelsAdded(target) {
      const events = await api.list(many(labelEvent), `${pathOf(target)}/resource_label_events`);
      return oldestFirst(
        events.flatMap(({ action, label, ...one }) =>
          action === 'add' && label
            ? [{ id: one.id, label: label.name, actor: one.user, createdAt: one.created_at }]
            : [],
        ),
      );
    },
    addLabels: (target, labels) => api.send('PUT', pathOf(target), { add_labels: labels.join(',') }),

    async comments(target) {
      const { url } = await getIssue(target);
      const notes = await api.list(many(note), `${pathOf(target)}/notes`, {
        query: { order_by: 'created_at', sort: 'asc' },
      });
      return notes.filter((one) => isPublic(one) && !one.position).map((one) => commentOf(one, url));
    },
    comment: (target, body) => write('POST', target, '/notes', body),
    editComment: (target, noteId, body) =>
      write('PUT', target, `/notes/${encodeURIComponent(noteId)}`, body, `comment ${noteId}`),

    async reviews(number) {
      const { url, createdAt } = await getPull(number);
      const approval = z.object({ user, approved_at: time.nullish() });
      const { approved_by } = await api.get(
        z.object({ approved_by: many(approval) }),
        `${requests}/${number}/approvals`,
      );
      const reviewer = z.object({ user, state: z.string(), created_at: time });
      const reviewers = await api.list(many(reviewer), `${requests}/${number}/reviewers`);
      const reviewOf = (by: ForgeUser, verdict: Review['verdict'], at: string): Review => ({
        id: `${verdict}:${by.id}`,
        author: by,
        verdict,
        body: '',
        url,
        createdAt: at,
        updatedAt: at,
        own: false,
      });
      return oldestFirst([
        ...approved_by.map((one) => reviewOf(one.user, 'approved', one.approved_at ?? createdAt)),
        ...reviewers
          .filter(({ state }) => state === 'requested_changes')
          .map((one) => reviewOf(one.user, 'changes_requested', one.created_at)),
      ]);
    },
    async threads(number) {
      const { url } = await getPull(number);
      return (await discussions(number)).flatMap((one) => {
        const notes = one.notes.filter(isPublic);
        const [first] = notes;
        if (!first?.position) return [];
        const { new_path, new_line, old_line } = first.position;
        const comments = notes.map((said) => commentOf(said, url));
        return [
          {
            id: one.id,
            path: new_path,
            line: new_line ?? old_line ?? undefined,
            resolved: Boolean(first.resolved),
            comments,
          },
        ];
      });
    },
    async postReview(number, reviewing) {
      // The summary comes last, so that whoever finds it knows that the rest is there.
      const refused =
        reviewing.comments.length > 0 ? await placeAll(number, reviewing.commit, reviewing.comments) : [];
      return (await write('POST', { kind: 'pull', number }, '/notes', reviewing.body(refused))).url;
    },
    reply: (number, threadId, body) =>
      write(
        'POST',
        { kind: 'pull', number },
        `/discussions/${encodeURIComponent(threadId)}/notes`,
        body,
        `thread ${threadId}`,
      ),

    async checks(commit) {
      const all = await api.list(
        many(status),
        `${repo}/repository/commits/${encodeURIComponent(commit)}/statuses`,
      );
      // Each of the commit's pipelines has its own.
      return [
        ...new Map(
          all.toSorted((a, b) => Number(a.id) - Number(b.id)).map((one) => [one.name, one]),
        ).values(),
      ];
    },
    checkLog: (check, maxBytes) =>
      api.tail(`${repo}/jobs/${encodeURIComponent(check.id)}/trace`, maxBytes).catch(unlessMissing),
    async setStatus(commit, { name, description, url, ...wanted }) {
      const state = { pending: 'running', passed: 'success', failed: 'failed' }[wanted.status];
      await api
        .send('POST', `${repo}/statuses/${encodeURIComponent(commit)}`, {
          state,
          name,
          description,
          target_url: url,
        })
        .catch((error: unknown) => {
          // It is running already.
          if (!hasFault(error, 'unprocessable') || !error.message.includes('via :run from :running'))
            throw error;
        });
    },

    async saveWebhook({ url, secret }) {
      const hook = { url, token: secret, ...EVENTS };
      const [known] = await hooksAt(url);
      const saved = await api.ask(
        z.object({ id }),
        known ? 'PUT' : 'POST',
        `${repo}/hooks${known ? `/${known}` : ''}`,
        { body: hook },
      );
      await api.send('POST', `${repo}/hooks/${saved.id}/test/push_events`).catch(() => {});
    },
    async removeWebhook(url) {
      for (const hook of await hooksAt(url)) await api.send('DELETE', `${repo}/hooks/${hook}`);
    },
  };
}

const envelope = z.object({
  // A group's own events have none.
  object_kind: z.string().default('group'),
  project: z.object({ path_with_namespace: z.string() }).nullish(),
});
/** Some of its events write a time as `2024-01-31 12:00:00 UTC`. */
const eventTime = z
  .string()
  .pipe(z.coerce.date())
  .transform((date) => date.toISOString());
const titled = z.object({
  iid: z.int().min(1),
  title: z.string(),
  confidential: z.boolean().nullish(),
  updated_at: eventTime.optional().catch(undefined),
});
const onChange = z.object({
  object_attributes: titled.extend({
    action: text,
    oldrev: text,
    source_branch: z.string().optional(),
    last_commit: z.object({ id: z.string() }).nullish(),
  }),
  changes: z
    .object({ labels: z.object({}), draft: z.object({ current: z.boolean() }) })
    .partial()
    .nullish(),
});
const onNote = z.object({
  object_attributes: z.object({ type: text }),
  issue: titled.nullish(),
  merge_request: titled.nullish(),
});
const ACTIONS: Record<string, ForgeEvent['action']> = {
  open: 'opened',
  reopen: 'reopened',
  close: 'closed',
  merge: 'closed',
};

function actionOf({
  object_attributes: { action, oldrev },
  changes,
}: z.infer<typeof onChange>): ForgeEvent['action'] {
  if (action !== 'update') return ACTIONS[action] ?? 'other';
  if (oldrev) return 'pushed';
  if (changes?.draft?.current === false) return 'ready';
  return changes?.labels ? 'labelled' : 'other';
}

function eventOf(payload: unknown): ForgeEvent {
  const { object_kind: name, project: origin } = envelope.parse(payload);
  const about = { name, repository: origin?.path_with_namespace };
  if (name === 'merge_request' || name === 'issue' || name === 'work_item') {
    const change = onChange.parse(payload);
    if (change.object_attributes.confidential) return { ...about, kind: 'other' };
    const {
      iid: number,
      title,
      action,
      updated_at: updatedAt,
      source_branch: branch,
      last_commit,
    } = change.object_attributes;
    const target = { kind: name === 'merge_request' ? 'pull' : 'issue', number } as const;
    const where = {
      ...about,
      name: action ? `${name}.${action}` : name,
      target,
      title,
      updatedAt,
      branch,
      commit: last_commit?.id,
    };
    return action.includes('approv')
      ? { ...where, kind: 'review' }
      : { ...where, kind: target.kind, action: actionOf(change) };
  }
  if (name === 'note') {
    const { object_attributes, issue, merge_request } = onNote.parse(payload);
    const on = merge_request ?? issue;
    if (!on || on.confidential) return { ...about, kind: 'other' };
    const target = { kind: merge_request ? 'pull' : 'issue', number: on.iid } as const;
    return {
      ...about,
      kind: object_attributes.type === 'DiffNote' ? 'review' : 'comment',
      target,
      title: on.title,
      updatedAt: on.updated_at,
    };
  }
  if (name === 'pipeline') {
    const { object_attributes } = z.object({ object_attributes: z.object({ sha }) }).parse(payload);
    return { ...about, kind: 'check', commit: object_attributes.sha };
  }
  if (name === 'push') {
    const { ref, after } = z.object({ ref: z.string(), after: sha }).parse(payload);
    return { ...about, kind: 'push', branch: ref.replace(/^refs\/heads\//, ''), commit: after };
  }
  return { ...about, kind: 'other' };
}

const digestOf = (value: string): Buffer => createHash('sha256').update(value).digest();

export const gitlab: Adapter = {
  account: (api) => ({
    currentUser: () => api.get(user, '/user'),
    addDeployKey: (path, { title, key, write }) =>
      api.send('POST', `/projects/${encodeURIComponent(path)}/deploy_keys`, { title, key, can_push: write }),
    repositories: (search) =>
      api.list(many(project), '/projects', {
        query: {
          membership: true,
          order_by: 'last_activity_at',
          search: search || undefined,
          search_namespaces: true,
        },
        enough: REPOSITORIES_SHOWN,
      }),
  }),
  repository: repositoryAdapter,
  // It sends the secret itself.
  isSigned: (secret, _body, headers) =>
    timingSafeEqual(digestOf(headers.get('x-gitlab-token') ?? ''), digestOf(secret)),
  event: eventOf,
};
