// Gitea and Forgejo, where they differ from the GitHub that they resemble.
import { z } from 'zod';
import type { Api } from '../api';
import { ForgeError, hasFault, unlessMissing } from '../errors';
import { looksMarked } from '../marks';
import { patchesIn } from '../patches';
import type { Comment, ForgeUser, Permission, Pull, Review, Target, Thread } from '../types';
import {
  type Adapter,
  anyUrl,
  groupBy,
  id,
  many,
  newestFirst,
  oldestFirst,
  OPEN_PULLS_SHOWN,
  payloadIn,
  REPOSITORIES_SHOWN,
  type RepositoryAdapter,
  ReviewPending,
  sha,
  subjectOf,
  text,
  time,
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
  user,
  written,
} from './github-like';

const DRAFT = /^(?:\s*(?:wip:|\[wip\]))+\s*/i;
/** Its list cannot be asked for one head, so Berth reads the open ones and this many of the last closed. */
const CLOSED_PULLS_SEARCHED = 100;
const REPOSITORIES_SEARCHED = 500;
const MAX_DIFF_BYTES = 16 * 1024 * 1024;
const EVENTS = [
  'delete',
  'issue_comment',
  'issue_label',
  'issues',
  'pull_request',
  'pull_request_comment',
  'pull_request_label',
  'pull_request_review',
  'pull_request_sync',
  'push',
  'status',
];

const pull = pullFields.extend({ merge_base: text }).transform((one): Pull => {
  const shared = pullOf(one);
  // `mergeable` is false for every draft too, and for a moment after a push.
  const isClean = one.mergeable || one.merge_base === one.base.sha;
  return {
    ...shared,
    title: one.title.replace(DRAFT, ''),
    // Once the branch is deleted only `label` names it. One that was pushed to `refs/for/` never had a branch.
    head: { ...shared.head, branch: one.head.label || one.head.ref },
    fork: shared.fork || !one.head.label,
    conflicts: isClean ? false : (one.state === 'open' && !one.draft) || undefined,
  };
});
const file = z.object({ filename: z.string(), previous_filename: z.string().optional() });
const happening = z.object({
  id,
  type: z.string(),
  body: text,
  user: author,
  created_at: time,
  label: z.object({ name: z.string() }).nullish(),
});
const review = z.object({
  id,
  user: author,
  body: text,
  html_url: anyUrl,
  pull_request_url: text,
  state: z.string(),
  dismissed: z.boolean(),
  comments_count: z.int(),
  submitted_at: time,
  updated_at: time,
});
type StoredReview = z.infer<typeof review>;
const VERDICTS: Record<string, Review['verdict']> = {
  APPROVED: 'approved',
  REQUEST_CHANGES: 'changes_requested',
  COMMENT: 'commented',
};
/** `position` is a line of the new file and `original_position` one of the old. The other is 0. */
const lineComment = written.extend({
  path: z.string(),
  position: z.int(),
  original_position: z.int(),
  resolver: user.nullish(),
});
type LineComment = z.infer<typeof lineComment>;

interface NewLineComment {
  path: string;
  body: string;
  new_position?: number;
  old_position?: number;
}

const titleOf = (title: string, draft: boolean): string =>
  draft ? `WIP: ${title.replace(DRAFT, '')}` : title;
const urlOf = (one: StoredReview): string => one.html_url ?? one.pull_request_url;

function repositoryAdapter(api: Api, path: string): RepositoryAdapter {
  const repo = repositoryPath(path);
  const about = (number: number): { subject: string } => ({ subject: subjectOf({ kind: 'pull', number }) });
  const getPull = (number: number): Promise<Pull> => api.get(pull, `${repo}/pulls/${number}`, about(number));
  const listReviews = (number: number): Promise<StoredReview[]> =>
    api.list(many(review), `${repo}/pulls/${number}/reviews`, about(number));
  const commentsOf = (number: number, one: StoredReview): Promise<LineComment[]> =>
    api.get(many(lineComment), `${repo}/pulls/${number}/reviews/${one.id}/comments`);

  /** Gitea has no threads. It shows the comments on one line together. */
  async function conversations(number: number): Promise<[LineComment, ...LineComment[]][]> {
    const all: LineComment[] = [];
    for (const one of await listReviews(number))
      if (one.state !== 'PENDING' && one.comments_count > 0) all.push(...(await commentsOf(number, one)));
    all.sort((a, b) => Number(a.id) - Number(b.id));
    return groupBy(all, (one) => `${one.position} ${one.original_position} ${one.path}`);
  }

  /** A new review takes in whatever its author has pending. That may be what is left of an attempt of Berth's. */
  async function submit(number: number, comments: NewLineComment[], fields: object): Promise<StoredReview> {
    const pending = (await listReviews(number)).filter(({ state }) => state === 'PENDING');
    // An admin sees everybody's.
    const me = pending.length > 0 ? await api.get(user, '/user') : undefined;
    const own = pending.find((one) => one.user.id === me?.id);
    const drafts = own ? await commentsOf(number, own) : [];
    if (own?.body || drafts.some(({ body }) => !looksMarked(body))) throw new ReviewPending();
    const fresh = comments.filter(
      (one) => !drafts.some((draft) => draft.body === one.body && draft.path === one.path),
    );
    const body = { event: 'COMMENT', comments: fresh, ...fields };
    return api.ask(review, 'POST', `${repo}/pulls/${number}/reviews`, { body });
  }

  /** Its pages lose entries after they are counted, so a short one is not the last. Berth goes on by time. */
  async function timelineOf(target: Target): Promise<z.infer<typeof happening>[]> {
    const all = new Map<string, z.infer<typeof happening>>();
    let since: string | undefined;
    for (let known = -1; known < all.size; ) {
      known = all.size;
      const asking = { query: { since }, subject: subjectOf(target) };
      const page = await api.get(many(happening), `${repo}/issues/${target.number}/timeline`, asking);
      for (const one of page) all.set(one.id, one);
      since = page.at(-1)?.created_at ?? since;
    }
    return [...all.values()];
  }

  /** `link` ends as `/actions/runs/3/jobs/0` does. Its numbers need not be ids, and only an owner may list the runs. */
  async function findJob(link: string, commit?: string): Promise<string | undefined> {
    const linked = z.object({ id, html_url: text });
    async function jobIn(run = ''): Promise<string | undefined> {
      const page = z.object({ jobs: many(linked) }).transform((one) => one.jobs);
      const jobs = await api.list(page, `${repo}/actions/runs/${run}/jobs`).catch(unlessMissing);
      return jobs?.find((one) => one.html_url.toLowerCase().endsWith(`/${path.toLowerCase()}${link}`))?.id;
    }
    const runLink = link.replace(/\/jobs\/\d+$/, '');
    const direct = await jobIn(runLink.split('/').at(-1));
    if (direct) return direct;
    const page = z.object({ workflow_runs: many(linked) }).transform((one) => one.workflow_runs);
    const runs = await api
      .list(page, `${repo}/actions/runs`, { query: { head_sha: commit } })
      .catch(unlessMissing);
    const run = runs?.find((one) => one.html_url.endsWith(runLink));
    return run && jobIn(run.id);
  }

  /** Only an admin may ask for another's permission, but anybody may ask who can be given work. */
  async function permissionByLists(person: ForgeUser): Promise<Permission> {
    const isListed = (users: ForgeUser[]): boolean => users.some((one) => one.id === person.id);
    if (isListed(await api.get(many(user), `${repo}/assignees`))) return 'write';
    return isListed(await api.list(many(user), `${repo}/collaborators`)) ? 'read' : 'none';
  }

  return {
    ...sharedCalls(api, repo),
    async permissionOf(person) {
      const answer = z.object({ permission: z.enum(['none', 'read', 'write', 'admin', 'owner']), user });
      try {
        const found = await api.get(
          answer,
          `${repo}/collaborators/${encodeURIComponent(person.login)}/permission`,
        );
        if (found.user.id !== person.id) return 'none';
        return found.permission === 'owner' ? 'admin' : found.permission;
      } catch (error) {
        return hasFault(error, 'forbidden') ? permissionByLists(person) : (unlessMissing(error) ?? 'none');
      }
    },
    async isProtected(branch) {
      const guarded = z.object({ protected: z.boolean() });
      return (await api.get(guarded, `${repo}/branches/${branchPath(branch)}`).catch(unlessMissing))
        ?.protected;
    },
    async branchTip(branch) {
      // It answers with every ref that starts so. `/branches` lags behind a push.
      const ref = z.object({ ref: z.string(), object: z.object({ sha }) });
      const refs = await api
        .get(z.union([z.array(ref), ref]), `${repo}/git/refs/heads/${branchPath(branch)}`)
        .catch(unlessMissing);
      return [refs ?? []].flat().find((one) => one.ref === `refs/heads/${branch}`)?.object.sha;
    },

    pull: getPull,
    async pullsFrom(branch) {
      const open = await api.list(many(pull), `${repo}/pulls`, { query: { state: 'open' } });
      const query = { state: 'closed', sort: 'recentupdate' };
      const closed = await api.list(many(pull), `${repo}/pulls`, { query, enough: CLOSED_PULLS_SEARCHED });
      return newestFirst([...open, ...closed].filter(({ head, fork }) => head.branch === branch && !fork));
    },
    openPulls: () =>
      api.list(many(pull), `${repo}/pulls`, { query: { state: 'open' }, enough: OPEN_PULLS_SHOWN }),
    openPull: ({ head, base, title, description, draft }) =>
      api.ask(pull, 'POST', `${repo}/pulls`, {
        body: { head, base, title: titleOf(title, draft), body: description },
        subject: `branches ${head} and ${base}`,
      }),
    async editPull(number, changes) {
      const title = changes.title && titleOf(changes.title, (await getPull(number)).draft);
      await api.send('PATCH', `${repo}/pulls/${number}`, { title, body: changes.description });
    },
    async setDraft(number, draft) {
      const now = await getPull(number);
      if (now.draft === draft) return;
      const body = { title: titleOf(now.title, draft) };
      if ((await api.ask(pull, 'PATCH', `${repo}/pulls/${number}`, { body })).draft === draft) return;
      throw new ForgeError(
        'unprocessable',
        'This Gitea marks drafts with another prefix than "WIP:". Change the title there.',
      );
    },
    async files(number) {
      const files = await api.list(many(file), `${repo}/pulls/${number}/files`, about(number));
      const patches = patchesIn(await api.head(`${repo}/pulls/${number}.diff`, MAX_DIFF_BYTES));
      return files.map((one) => ({
        path: one.filename,
        oldPath: one.previous_filename,
        patch: patches.get(one.filename),
      }));
    },

    changedSince: async (since) =>
      (await api.list(many(issue), `${repo}/issues`, { query: { state: 'all', since } })).toReversed(),
    async labelsAdded(target) {
      const timeline = await timelineOf(target);
      return timeline.flatMap(({ type, body, label, ...one }) =>
        type === 'label' && body === '1' && label
          ? [{ id: one.id, label: label.name, actor: one.user, createdAt: one.created_at }]
          : [],
      );
    },
    // This list has no pages.
    comments: (target) =>
      api.get(many(comment), `${repo}/issues/${target.number}/comments`, { subject: subjectOf(target) }),

    async reviews(number) {
      return (await listReviews(number)).flatMap((one): Review[] => {
        const verdict = VERDICTS[one.state];
        const said = commentOf({ ...one, html_url: urlOf(one), created_at: one.submitted_at });
        return verdict ? [{ ...said, verdict: one.dismissed ? 'dismissed' : verdict }] : [];
      });
    },
    async threads(number) {
      return (await conversations(number)).map(
        ([first, ...replies]): Thread => ({
          id: first.id,
          path: first.path,
          line: first.position || first.original_position,
          resolved: Boolean(first.resolver),
          comments: oldestFirst([first, ...replies].map(commentOf)),
        }),
      );
    },
    async postReview(number, reviewing) {
      const comments = reviewing.comments.map(({ path: name, body, oldLine, newLine }) => ({
        path: name,
        body,
        ...(newLine ? { new_position: newLine } : { old_position: oldLine }),
      }));
      return urlOf(await submit(number, comments, { commit_id: reviewing.commit, body: reviewing.body([]) }));
    },
    async reply(number, threadId, body): Promise<Comment> {
      const [first] =
        (await conversations(number)).find((all) => all.some((one) => one.id === threadId)) ?? [];
      if (!first)
        throw new ForgeError('not-found', `Gitea has no thread ${threadId} on pull request ${number}.`);
      const place = { path: first.path, new_position: first.position, old_position: first.original_position };
      const posted = await commentsOf(number, await submit(number, [{ ...place, body }], {}));
      const reply = posted.find((one) => one.body === body) ?? posted.at(-1);
      if (!reply) throw new ForgeError('not-understood', 'Gitea took the reply, and does not show it.');
      return commentOf(reply);
    },

    async checks(commit) {
      const stated = status.extend({
        status: z.string(),
        // Its own Actions give only a path.
        target_url: text.transform((link) => anyUrl.parse(link.startsWith('/') ? api.origin + link : link)),
      });
      const all = await api.list(many(stated), `${repo}/statuses/${encodeURIComponent(commit)}`);
      const latest = new Map(
        all.toSorted((a, b) => Number(a.id) - Number(b.id)).map((one) => [one.context, one]),
      );
      // A status's id counts within its commit.
      return [...latest.values()].map((one) => checkOf(`${commit}:${one.id}`, one, one.status));
    },
    async checkLog(check, maxBytes) {
      // Gitea Actions reports each job as a status that links to it.
      const [place] = /\/actions\/runs\/\d+\/jobs\/\d+$/.exec(check.url ?? '') ?? [];
      if (!place) return undefined;
      const job = await findJob(place, check.id.split(':')[0]);
      return job ? api.tail(`${repo}/actions/jobs/${job}/logs`, maxBytes).catch(unlessMissing) : undefined;
    },

    async saveWebhook({ url, secret }) {
      // An edit leaves the secret as it was.
      const former = await hooksAt(api, repo, url);
      const config = { url, secret, content_type: 'json' };
      const body = { type: 'gitea', active: true, events: EVENTS, config };
      const made = await api.ask(z.object({ id }), 'POST', `${repo}/hooks`, { body });
      for (const hook of former) await api.send('DELETE', `${repo}/hooks/${hook}`);
      await api.send('POST', `${repo}/hooks/${made.id}/tests`).catch(() => {});
    },
  };
}

const retitled = z.object({
  changes: z.object({ title: z.object({ from: z.string() }) }),
  pull_request: z.object({ title: z.string() }),
});

export const gitea: Adapter = {
  account: (api) => ({
    ...sharedAccountCalls(api),
    async repositories(search = '') {
      const page = z.object({ data: many(repository) }).transform(({ data }) => data);
      const query = { uid: (await api.get(user, '/user')).id, sort: 'updated', order: 'desc' };
      // Its own search does not look at the owner's name.
      const all = await api.list(page, '/repos/search', {
        query,
        enough: search ? REPOSITORIES_SEARCHED : REPOSITORIES_SHOWN,
      });
      return all
        .filter(({ path }) => path.toLowerCase().includes(search.toLowerCase()))
        .slice(0, REPOSITORIES_SHOWN);
    },
  }),
  repository: repositoryAdapter,
  // Unlike GitHub, it signs the JSON and not the form around it.
  isSigned: (secret, body, headers) =>
    isHmacOf(secret, payloadIn(body), headers.get('x-gitea-signature') ?? headers.get('x-forgejo-signature')),
  event(payload, headers) {
    const event = eventOf(
      headers.get('x-gitea-event') ?? headers.get('x-forgejo-event') ?? 'unnamed',
      payload,
    );
    const edit = retitled.safeParse(payload).data;
    const isReady = edit && DRAFT.test(edit.changes.title.from) && !DRAFT.test(edit.pull_request.title);
    return isReady && event.kind === 'pull' ? { ...event, action: 'ready' } : event;
  },
};
