// GitHub Enterprise Server's API, as far as Berth uses it, with the fields that Berth reads.
import { createHash, createHmac, randomUUID } from 'node:crypto';
import { type Context, Hono } from 'hono';
import { z } from 'zod';
import type { Repository } from '../repository';
import {
  type Account,
  ForgeModel,
  type Happening,
  isPull,
  type Note,
  type Pull,
  type Status,
  type Thread,
  type Topic,
} from './model';
import { deliver, type Env, pageOf, refuse, serve, type StandIn, type StandInOptions } from './serve';

const text = z.string().max(65_536);
const side = z.enum(['LEFT', 'RIGHT']);
const newReview = z.strictObject({
  commit_id: z.string(),
  event: z.literal('COMMENT'),
  body: text.min(1),
  comments: z.array(
    z.strictObject({
      path: z.string(),
      body: text.min(1),
      line: z.int(),
      side,
      start_line: z.int().optional(),
      start_side: side.optional(),
    }),
  ),
});
const newHook = z.strictObject({
  active: z.literal(true),
  events: z.array(z.string()),
  config: z.strictObject({ url: z.url(), secret: z.string(), content_type: z.literal('json') }),
});
const STATES = {
  COMMENT: 'COMMENTED',
  APPROVED: 'APPROVED',
  REQUEST_CHANGES: 'CHANGES_REQUESTED',
  PENDING: 'PENDING',
};
const ACTIONS = {
  opened: 'opened',
  closed: 'closed',
  labelled: 'labeled',
  pushed: 'synchronize',
  ready: 'ready_for_review',
};

const missing = (): never => refuse(404, { message: 'Not Found' });
const invalid = (error: object | string): never =>
  refuse(422, { message: 'Validation Failed', errors: [error] });
const seconds = (time: string): string => time.replace(/\.\d+/, '');

async function bodyOf<Body>(context: Context<Env>, schema: z.ZodType<Body>): Promise<Body> {
  const parsed = schema.safeParse(await context.req.json());
  return parsed.success
    ? parsed.data
    : refuse(422, { message: `Invalid request.\n\n${parsed.error.message}` });
}

/** `storage` is the origin to which a log's address leads, and must serve this stand-in too. */
export function standInGithub(
  repository: Repository,
  { name, maxPerPage, storage = '' }: StandInOptions & { storage?: string },
): StandIn {
  const model = new ForgeModel(repository, name, 'shared');
  const web = `https://github.example.com/${name}`;
  const paged = <Item>(context: Context<Env>, items: Item[]): Item[] =>
    pageOf(context, items, 30, maxPerPage);

  const user = ({ id, login }: Account): object => ({ id, login });
  const repo = {
    id: 1,
    full_name: name,
    private: true,
    description: null,
    clone_url: `${web}.git`,
    ssh_url: `git@github.example.com:${name}.git`,
  };
  const written = (note: Note, url: string): object => ({
    id: note.id,
    node_id: `node-${note.id}`,
    user: user(note.author),
    body: note.body,
    html_url: url,
    created_at: seconds(note.createdAt),
    updated_at: seconds(note.updatedAt),
  });
  const urlOf = (topic: Topic): string => `${web}/${isPull(topic) ? 'pull' : 'issues'}/${topic.number}`;
  const numbered = (topic: Topic): object => ({
    ...written(topic, urlOf(topic)),
    body: topic.body || null,
    number: topic.number,
    title: topic.title,
    state: topic.state === 'open' ? 'open' : 'closed',
    labels: [...topic.labels].map((label) => ({ name: label })),
    author_association: topic.author.role === 'none' ? 'NONE' : 'COLLABORATOR',
  });
  const issue = (topic: Topic): object => ({
    ...numbered(topic),
    ...(isPull(topic) && { pull_request: { html_url: urlOf(topic) } }),
  });
  const listedPull = (pull: Pull): object => ({
    ...numbered(pull),
    draft: pull.draft,
    merged_at: pull.state === 'merged' ? seconds(pull.updatedAt) : null,
    head: { ref: pull.head, sha: pull.commit, repo: pull.fork ? { ...repo, id: 2 } : repo },
    base: { ref: pull.base, sha: model.tipOf(pull.base), repo },
  });
  const wholePull = (pull: Pull): object => ({
    ...listedPull(pull),
    mergeable: pull.state === 'open' ? !model.conflicts(pull) : null,
  });
  const comment = (topic: Topic, note: Note): object =>
    written(note, `${urlOf(topic)}#issuecomment-${note.id}`);
  const review = (pull: Pull, note: Note, state: string): object => ({
    id: note.id,
    user: user(note.author),
    body: note.body,
    state,
    html_url: `${urlOf(pull)}#pullrequestreview-${note.id}`,
    ...(state !== 'PENDING' && { submitted_at: seconds(note.createdAt) }),
  });
  const lineComment = (
    pull: Pull,
    { path, newLine, oldLine, notes: [first] }: Thread,
    note: Note,
  ): object => ({
    ...written(note, `${urlOf(pull)}#discussion_r${note.id}`),
    path,
    line: newLine ?? oldLine,
    ...(note !== first && { in_reply_to_id: first.id }),
  });
  const status = ({ id, name: context, state, description, url }: Status): object => ({
    id,
    context,
    state,
    description,
    target_url: url ?? null,
  });
  const job = ({ id, name: title, state, commit }: Status): object => ({
    id,
    name: title,
    head_sha: commit,
    status: state === 'pending' ? 'in_progress' : 'completed',
    conclusion: state === 'pending' ? null : state,
    html_url: `${web}/actions/runs/1/job/${id}`,
  });
  const checkRun = (one: Status): object => ({
    ...job(one),
    app: { slug: 'github-actions' },
    output: { title: null, summary: null, text: null },
  });

  const topicIn = (context: Context<Env>): Topic =>
    model.find(Number(context.req.param('number'))) ?? missing();
  const pullIn = (context: Context<Env>): Pull =>
    model.pulls.find(({ number }) => number === Number(context.req.param('number'))) ?? missing();
  function requireRole({ var: { account } }: Context<Env>, ...roles: Account['role'][]): void {
    if (!roles.includes(account.role))
      refuse(403, { message: 'Resource not accessible by personal access token' });
  }
  function requireNonePending({ var: { account } }: Context<Env>, pull: Pull, error: object | string): void {
    if (pull.reviews.some(({ verdict, author }) => verdict === 'PENDING' && author === account))
      invalid(error);
  }

  function send(event: string, payload: object, only?: number): void {
    const body = JSON.stringify({ ...payload, repository: repo });
    for (const [id, { url, secret, events }] of model.hooks) {
      if (only === undefined ? !events.includes(event) : id !== only) continue;
      const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
      deliver(
        url,
        { 'x-github-event': event, 'x-github-delivery': randomUUID(), 'x-hub-signature-256': signature },
        body,
      );
    }
  }
  model.on('happened', (happening: Happening) => {
    if (happening.what === 'status') {
      const { status: one } = happening;
      return one.log === undefined
        ? send('status', { ...status(one), sha: one.commit })
        : send('check_run', { action: 'completed', check_run: checkRun(one) });
    }
    const { what, topic } = happening;
    if (what === 'commented') return send('issue_comment', { action: 'created', issue: issue(topic) });
    if (what === 'reviewed')
      return send('pull_request_review', { action: 'submitted', pull_request: listedPull(happening.topic) });
    if (isPull(topic))
      return send('pull_request', { action: ACTIONS[what], pull_request: listedPull(topic) });
    return send('issues', { action: ACTIONS[what], issue: issue(topic) });
  });

  const app = new Hono<Env>();
  app.notFound(() => Response.json({ message: 'Not Found' }, { status: 404 }));
  app.get('/storage/:id', (context) => {
    // A signed address is its own permission, and storage refuses a second.
    if (context.req.header('authorization')) return context.text('InvalidAuthenticationInfo', 400);
    return context.text(model.statuses.find(({ id }) => String(id) === context.req.param('id'))?.log ?? '');
  });
  app.use(async (context, next) => {
    context.header('x-github-enterprise-version', '3.17.0');
    if (!context.req.header('user-agent'))
      refuse(403, { message: 'Request forbidden by administrative rules.' });
    const account = model.accounts.find(
      ({ token }) => context.req.header('authorization') === `Bearer ${token}`,
    );
    if (!account) return context.json({ message: 'Bad credentials' }, 401);
    context.set('account', account);
    await next();
    if (context.req.method !== 'GET' || context.res.status !== 200) return undefined;
    const content = `${context.res.headers.get('link')} ${await context.res.clone().text()}`;
    const etag = `W/"${createHash('sha256').update(content).digest('hex')}"`;
    if (context.req.header('if-none-match') === etag) context.res = new Response(null, { status: 304 });
    context.header('etag', etag);
    return undefined;
  });

  app.post('/api/graphql', async (context) => {
    const variables = z.object({ id: z.string(), number: z.int() }).partial();
    const asked = await bodyOf(context, z.object({ query: z.string(), variables }));
    const { id, number } = asked.variables;
    const pull = model.pulls.find((one) => one.number === number || `node-${one.id}` === id);
    if (!pull)
      return context.json({
        data: null,
        errors: [{ type: 'NOT_FOUND', message: 'Could not resolve to a node.' }],
      });
    const [change] = /markPullRequestReadyForReview|convertPullRequestToDraft/.exec(asked.query) ?? [];
    if (change) {
      pull.draft = change === 'convertPullRequestToDraft';
      model.touch(pull, pull.draft ? undefined : 'ready');
      return context.json({ data: { [change]: { clientMutationId: null } } });
    }
    const nodes = pull.threads.map(({ resolved, notes }) => ({
      isResolved: resolved,
      comments: { nodes: [{ id: `node-${notes[0].id}` }] },
    }));
    const reviewThreads = { pageInfo: { hasNextPage: false, endCursor: null }, nodes };
    return context.json({ data: { repository: { pullRequest: { reviewThreads } } } });
  });
  app.get('/api/v3/user', (context) => {
    // An app's token.
    if (context.var.account.token.startsWith('ghs_')) requireRole(context);
    return context.json(user(context.var.account));
  });
  app.get('/api/v3/user/repos', (context) =>
    context.json(paged(context, context.var.account.role === 'none' ? [] : [repo])),
  );

  const api = app.basePath(`/api/v3/repos/${name}`);
  api.use((context, next) => (context.var.account.role === 'none' ? missing() : next()));
  api.get('/', (context) => context.json(repo));
  api.get('/collaborators/:login/permission', (context) => {
    const account = model.accounts.find(({ login }) => login === context.req.param('login')) ?? missing();
    return context.json({ permission: account.role, user: user(account) });
  });
  api.get('/git/ref/heads/:branch{.+}', (context) =>
    context.json({ object: { sha: model.tipOf(context.req.param('branch')) ?? missing() } }),
  );
  api.get('/branches/:branch{.+}', (context) => {
    const branch = context.req.param('branch');
    return context.json({
      commit: { sha: model.tipOf(branch) ?? missing() },
      protected: model.protectedBranches.has(branch),
    });
  });
  api.post('/keys', async (context) => {
    requireRole(context, 'admin');
    const { title, read_only } = await bodyOf(
      context,
      z.strictObject({ title: z.string(), key: z.string(), read_only: z.boolean() }),
    );
    model.deployKeys.push({ title, write: !read_only });
    return context.json({ id: model.nextId(), title, read_only }, 201);
  });

  api.get('/pulls', (context) => {
    const { state = 'open', head } = context.req.query();
    const owner = (pull: Pull): string | undefined => (pull.fork ? pull.author.login : name.split('/')[0]);
    const found = model.pulls.filter(
      (pull) =>
        (state === 'all' || pull.state === state) && (!head || head === `${owner(pull)}:${pull.head}`),
    );
    return context.json(paged(context, found.toReversed()).map(listedPull));
  });
  api.post('/pulls', async (context) => {
    const fields = z.strictObject({
      title: z.string().min(1).max(256),
      head: z.string(),
      base: z.string(),
      body: text,
      draft: z.boolean(),
    });
    const { title, head, ...rest } = await bodyOf(context, fields);
    if (!model.tipOf(head)) invalid({ resource: 'PullRequest', field: 'head', code: 'invalid' });
    if (
      model.pulls.some(
        (pull) => pull.state === 'open' && !pull.fork && pull.head === head && pull.base === rest.base,
      )
    )
      invalid({
        resource: 'PullRequest',
        code: 'custom',
        message: `A pull request already exists for ${head}.`,
      });
    return context.json(wholePull(model.openPull(context.var.account, title, head, rest)), 201);
  });
  api.get('/pulls/:number', (context) => context.json(wholePull(pullIn(context))));
  api.patch('/pulls/:number', async (context) => {
    const pull = Object.assign(
      pullIn(context),
      await bodyOf(context, z.strictObject({ title: z.string(), body: text }).partial()),
    );
    model.touch(pull);
    return context.json(wholePull(pull));
  });
  api.get('/pulls/:number/files', (context) => {
    const files = paged(context, model.files(pullIn(context)));
    return context.json(
      files.map(({ path, oldPath, patch }) => ({
        filename: path,
        ...(oldPath !== path && { previous_filename: oldPath }),
        ...(patch && { patch }),
      })),
    );
  });
  api.get('/pulls/:number/reviews', (context) => {
    const pull = pullIn(context);
    const shown = pull.reviews.filter(
      ({ verdict, author }) => verdict !== 'PENDING' || author === context.var.account,
    );
    return context.json(paged(context, shown).map((one) => review(pull, one, STATES[one.verdict])));
  });
  api.post('/pulls/:number/reviews', async (context) => {
    const pull = pullIn(context);
    const { body, comments } = await bodyOf(context, newReview);
    requireNonePending(context, pull, 'User can only have one pending review per pull request');
    const placed = comments.map((one) => {
      const at = (line: number): object | undefined =>
        model
          .places(pull, one.path)
          .find((place) => (one.side === 'LEFT' ? place.oldLine : place.newLine) === line);
      const fits =
        at(one.line) && (one.start_line === undefined || (one.start_line < one.line && at(one.start_line)));
      if (!fits) invalid('Pull request review thread line must be part of the diff');
      return { path: one.path, body: one.body, [one.side === 'LEFT' ? 'oldLine' : 'newLine']: one.line };
    });
    return context.json(
      review(pull, model.review(context.var.account, pull, 'COMMENT', body, placed), 'COMMENTED'),
    );
  });
  api.get('/pulls/:number/comments', (context) => {
    const pull = pullIn(context);
    const all = pull.threads.flatMap((thread) => thread.notes.map((note) => ({ thread, note })));
    const shown = paged(
      context,
      all.toSorted((a, b) => a.note.id - b.note.id),
    );
    return context.json(shown.map(({ thread, note }) => lineComment(pull, thread, note)));
  });
  api.post('/pulls/:number/comments/:id/replies', async (context) => {
    const pull = pullIn(context);
    const thread =
      pull.threads.find(({ notes }) => String(notes[0].id) === context.req.param('id')) ?? missing();
    requireNonePending(context, pull, {
      resource: 'PullRequestReview',
      code: 'custom',
      field: 'user_id',
      message: 'user_id can only have one pending review per pull request',
    });
    const note = model.note(
      context.var.account,
      (await bodyOf(context, z.strictObject({ body: text }))).body,
    );
    thread.notes.push(note);
    model.review(context.var.account, pull, 'COMMENT', '');
    return context.json(lineComment(pull, thread, note), 201);
  });

  api.get('/issues', (context) => {
    const { state = 'open', since = '', direction } = context.req.query();
    const found = model.topics.filter(
      (topic) => (state === 'all' || topic.state === state) && seconds(topic.updatedAt) >= since,
    );
    return context.json(paged(context, direction === 'asc' ? found : found.toReversed()).map(issue));
  });
  api.get('/issues/:number', (context) => context.json(issue(topicIn(context))));
  api.get('/issues/:number/events', (context) => {
    const events = paged(context, topicIn(context).labelEvents);
    return context.json(
      events.map(({ id, author, body, added, createdAt }) => ({
        id,
        event: added ? 'labeled' : 'unlabeled',
        actor: user(author),
        label: { name: body },
        created_at: seconds(createdAt),
      })),
    );
  });
  api.post('/issues/:number/labels', async (context) => {
    requireRole(context, 'admin', 'write');
    const topic = topicIn(context);
    const { labels } = await bodyOf(context, z.strictObject({ labels: z.array(z.string()).min(1) }));
    for (const label of labels) model.label(context.var.account, topic, label);
    return context.json([...topic.labels].map((label) => ({ name: label })));
  });
  api.get('/issues/:number/comments', (context) => {
    const topic = topicIn(context);
    return context.json(paged(context, topic.comments).map((note) => comment(topic, note)));
  });
  api.post('/issues/:number/comments', async (context) => {
    const topic = topicIn(context);
    const { body } = await bodyOf(context, z.strictObject({ body: text.min(1) }));
    return context.json(comment(topic, model.comment(context.var.account, topic, body)), 201);
  });
  api.patch('/issues/comments/:id', async (context) => {
    const isIt = ({ id }: Note): boolean => String(id) === context.req.param('id');
    const topic = model.topics.find(({ comments }) => comments.some(isIt)) ?? missing();
    const { body } = await bodyOf(context, z.strictObject({ body: text.min(1) }));
    model.touch(topic);
    return context.json(
      comment(
        topic,
        Object.assign(topic.comments.find(isIt) ?? missing(), { body, updatedAt: topic.updatedAt }),
      ),
    );
  });

  api.post('/statuses/:sha', async (context) => {
    requireRole(context, 'admin', 'write');
    const fields = z.strictObject({
      state: z.enum(['pending', 'success', 'failure']),
      context: z.string(),
      description: z
        .string()
        .max(140)
        .regex(/^[^\u{10000}-\u{10FFFF}]*$/u),
      target_url: z.url().optional(),
    });
    const { context: title, target_url: url, ...rest } = await bodyOf(context, fields);
    return context.json(
      status(model.setStatus({ commit: context.req.param('sha'), name: title, url, ...rest })),
      201,
    );
  });
  api.get('/commits/:sha/status', (context) => {
    const all = model.latestStatuses(context.req.param('sha')).filter(({ log }) => log === undefined);
    return context.json({ total_count: all.length, statuses: paged(context, all).map(status) });
  });
  const jobsOf = (commit = ''): Status[] =>
    model.latestStatuses(commit).filter(({ log }) => log !== undefined);
  api.get('/commits/:sha/check-runs', (context) => {
    // A fine-grained token cannot be given the permission for checks.
    if (context.var.account.token.startsWith('github_pat_')) requireRole(context);
    const all = jobsOf(context.req.param('sha'));
    return context.json({ total_count: all.length, check_runs: paged(context, all).map(checkRun) });
  });
  api.get('/actions/runs', (context) => {
    const runs = jobsOf(context.req.query('head_sha')).map(({ id }) => ({ id }));
    return context.json({ total_count: runs.length, workflow_runs: paged(context, runs) });
  });
  api.get('/actions/runs/:id/jobs', (context) =>
    context.json({
      total_count: 1,
      jobs: model.statuses.filter(({ id }) => String(id) === context.req.param('id')).map(job),
    }),
  );
  api.get('/actions/jobs/:id/logs', (context) =>
    context.redirect(`${storage}/storage/${context.req.param('id')}`),
  );

  api.use('/hooks/*', (context, next) => (context.var.account.role === 'admin' ? next() : missing()));
  const hookIn = (context: Context<Env>): number =>
    [...model.hooks.keys()].find((id) => String(id) === context.req.param('id')) ?? missing();
  async function saveHook(context: Context<Env>, id: number): Promise<object> {
    const { events, config } = await bodyOf(context, newHook);
    model.hooks.set(id, { url: config.url, secret: config.secret, events });
    return { id, events, config: { url: config.url } };
  }
  api.get('/hooks', (context) =>
    context.json(paged(context, [...model.hooks]).map(([id, { url }]) => ({ id, config: { url } }))),
  );
  api.post('/hooks', async (context) => {
    const id = model.nextId();
    const saved = await saveHook(context, id);
    send('ping', { hook_id: id }, id);
    return context.json(saved, 201);
  });
  api.patch('/hooks/:id', async (context) => context.json(await saveHook(context, hookIn(context))));
  api.post('/hooks/:id/pings', (context) => {
    send('ping', { hook_id: hookIn(context) }, hookIn(context));
    return context.body(null, 204);
  });
  api.delete('/hooks/:id', (context) => {
    model.hooks.delete(hookIn(context));
    return context.body(null, 204);
  });

  return serve(app, /^\/(?:api\/(?:v3\/|graphql)|storage\/)/, model);
}
