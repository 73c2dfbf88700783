// GitLab's API, as far as Berth uses it, with the fields that Berth reads.
import { createHash } from 'node:crypto';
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

const text = z.string().max(1_000_000);
const newNote = z.strictObject({ body: text.min(1) });
const newDiscussion = newNote.extend({
  position: z.strictObject({
    position_type: z.literal('text'),
    base_sha: z.string(),
    start_sha: z.string(),
    head_sha: z.string(),
    new_path: z.string(),
    old_path: z.string(),
    new_line: z.int().optional(),
    old_line: z.int().optional(),
  }),
});
const newHook = z.object({ url: z.url(), token: z.string() }).catchall(z.boolean());
const LEVELS = { admin: 40, write: 30, read: 20, none: 0 };
const STATES = { pending: 'running', success: 'success', failure: 'failed' };
const DRAFT = /^(?:draft:|\[draft\]|\(draft\))/i;

const missing = (): never => refuse(404, { message: '404 Not found' });

async function bodyOf<Body>(context: Context<Env>, schema: z.ZodType<Body>): Promise<Body> {
  const parsed = schema.safeParse(await context.req.json());
  return parsed.success ? parsed.data : refuse(400, { error: parsed.error.message });
}

export function standInGitlab(repository: Repository, { name, maxPerPage }: StandInOptions): StandIn {
  const model = new ForgeModel(repository, name, 'apart');
  const web = `https://gitlab.example.com/${name}`;
  const paged = <Item>(context: Context<Env>, items: Item[]): Item[] =>
    pageOf(context, items, 20, maxPerPage);

  const user = ({ id, login }: Account): object => ({ id, username: login });
  const project = {
    id: 1,
    path_with_namespace: name,
    visibility: 'private',
    description: '',
    http_url_to_repo: `${web}.git`,
    ssh_url_to_repo: `git@gitlab.example.com:${name}.git`,
  };
  const stateOf = ({ state }: Topic): string => (state === 'open' ? 'opened' : state);
  const issue = (topic: Topic): object => ({
    id: topic.id,
    iid: topic.number,
    title: topic.title,
    description: topic.body,
    state: stateOf(topic),
    ...(!isPull(topic) && { confidential: topic.confidential ?? false }),
    labels: [...topic.labels],
    author: user(topic.author),
    web_url: `${web}/-/${isPull(topic) ? 'merge_requests' : 'issues'}/${topic.number}`,
    created_at: topic.createdAt,
    updated_at: topic.updatedAt,
  });
  const refsOf = ({
    base,
    commit,
  }: Pull): Record<'base_sha' | 'start_sha' | 'head_sha', string | undefined> => ({
    base_sha: repository.git('merge-base', base, commit),
    start_sha: model.tipOf(base),
    head_sha: commit,
  });
  const listedRequest = (pull: Pull): object => ({
    ...issue(pull),
    draft: DRAFT.test(pull.title),
    sha: pull.commit,
    source_branch: pull.head,
    target_branch: pull.base,
    source_project_id: pull.fork ? 2 : 1,
    target_project_id: 1,
    has_conflicts: false,
    // A list does not have it worked out.
    detailed_merge_status: 'unchecked',
  });
  function wholeRequest(pull: Pull): object {
    const conflicts = model.conflicts(pull);
    return {
      ...listedRequest(pull),
      has_conflicts: conflicts,
      detailed_merge_status: conflicts ? 'conflict' : 'mergeable',
      diff_refs: refsOf(pull),
    };
  }
  const note = (one: Note, thread?: Thread, system = false): object => ({
    id: one.id,
    author: user(one.author),
    body: one.body,
    created_at: one.createdAt,
    updated_at: one.updatedAt,
    system,
    internal: false,
    ...(thread && {
      resolved: thread.resolved,
      position: { new_path: thread.path, new_line: thread.newLine ?? null, old_line: thread.oldLine ?? null },
    }),
  });
  const idOf = ({ id }: Note): string => createHash('sha1').update(String(id)).digest('hex');
  /** A review's text is a note like any other, and its verdict a note of the system's. */
  function discussionsOf(topic: Topic): { id: string; notes: object[]; order: number }[] {
    const { reviews = [], threads = [] } = isPull(topic) ? topic : {};
    const submitted = reviews.filter(({ verdict }) => verdict !== 'PENDING');
    const single = (one: Note, system = false): { id: string; notes: object[]; order: number } => ({
      id: idOf(one),
      notes: [note(one, undefined, system)],
      order: one.id,
    });
    return [
      ...[...topic.comments, ...submitted.filter(({ body }) => body)].map((one) => single(one)),
      ...submitted
        .filter(({ verdict }) => verdict === 'APPROVED')
        .map((one) => single({ ...one, body: 'approved this merge request' }, true)),
      ...threads.map((thread) => ({
        id: idOf(thread.notes[0]),
        notes: thread.notes.map((one) => note(one, thread)),
        order: thread.notes[0].id,
      })),
    ].toSorted((a, b) => a.order - b.order);
  }
  const status = ({ id, name: title, state, description, url }: Status): object => ({
    id,
    name: title,
    status: STATES[state],
    description,
    allow_failure: false,
    ...(url && { target_url: url }),
  });

  const topicIn = (context: Context<Env>): Topic =>
    model.find(Number(context.req.param('iid')), context.req.param('kind') === 'issues' ? 'issue' : 'pull') ??
    missing();
  const pullIn = (context: Context<Env>): Pull =>
    model.pulls.find(({ number }) => number === Number(context.req.param('iid'))) ?? missing();
  function requireLevel(context: Context<Env>, role: Account['role']): void {
    if (LEVELS[context.var.account.role] < LEVELS[role]) refuse(403, { message: '403 Forbidden' });
  }
  /** Runs `/close` as GitLab does, and gives what is left. */
  function afterQuickActions(topic: Topic, written: string): string {
    const content = written.replaceAll('\r', '');
    const left = content.replaceAll(/^\/close(?: .*)?$/gim, '');
    if (left !== content) model.close(topic);
    return left.trimEnd();
  }
  function listed<Listed extends Topic>(context: Context<Env>, topics: Listed[]): Listed[] {
    const { state = 'all', updated_after: since, sort } = context.req.query();
    const found = topics.filter(
      (topic) =>
        (state === 'all' || stateOf(topic) === state) &&
        !(Date.parse(topic.updatedAt) < Date.parse(since ?? '')),
    );
    return paged(context, sort === 'asc' ? found : found.toReversed());
  }

  function send(flag: string, payload: object, only?: number): void {
    for (const [id, { url, secret, events }] of model.hooks)
      if (events.includes(flag) && (only ?? id) === id)
        deliver(url, { 'x-gitlab-token': secret }, JSON.stringify({ ...payload, project }));
  }
  model.on('happened', (happening: Happening) => {
    if (happening.what === 'status')
      return send('pipeline_events', {
        object_kind: 'pipeline',
        object_attributes: { sha: happening.status.commit },
      });
    const { what, topic } = happening;
    const kind = isPull(topic) ? 'merge_request' : 'issue';
    const attributes = {
      iid: topic.number,
      title: topic.title,
      updated_at: topic.updatedAt.replace('T', ' ').replace(/\..*/, ' UTC'),
      ...(isPull(topic) && { source_branch: topic.head, last_commit: { id: topic.commit } }),
    };
    if (what === 'commented' || what === 'reviewed')
      return send('note_events', {
        object_kind: 'note',
        object_attributes: { type: what === 'reviewed' ? 'DiffNote' : null },
        [kind]: attributes,
      });
    const action = {
      opened: 'open',
      closed: topic.state === 'merged' ? 'merge' : 'close',
      labelled: 'update',
      pushed: 'update',
      ready: 'update',
    }[what];
    return send(`${kind}s_events`, {
      object_kind: kind,
      object_attributes: { ...attributes, action, ...(what === 'pushed' && { oldrev: '0'.repeat(40) }) },
      changes: {
        ...(what === 'labelled' && { labels: {} }),
        ...(what === 'ready' && { draft: { previous: true, current: false } }),
      },
    });
  });

  const app = new Hono<Env>().basePath('/api/v4');
  app.notFound(() => Response.json({ error: '404 Not Found' }, { status: 404 }));
  app.use((context, next) => {
    const account = model.accounts.find(
      ({ token }) => context.req.header('authorization') === `Bearer ${token}`,
    );
    context.set('account', account ?? refuse(401, { message: '401 Unauthorized' }));
    return next();
  });
  app.get('/user', (context) => context.json(user(context.var.account)));
  app.get('/projects', (context) => {
    const isShown =
      context.var.account.role !== 'none' && name.includes(context.req.query('search')?.toLowerCase() ?? '');
    return context.json(paged(context, isShown ? [project] : []));
  });

  const api = app.basePath('/projects/:project');
  api.use((context, next) =>
    context.req.param('project') === name && context.var.account.role !== 'none'
      ? next()
      : refuse(404, { message: '404 Project Not Found' }),
  );
  api.get('/', (context) => context.json(project));
  api.get('/members/all/:id', (context) => {
    const account =
      model.accounts.find(({ id, role }) => String(id) === context.req.param('id') && role !== 'none') ??
      missing();
    return context.json({ ...user(account), access_level: LEVELS[account.role] });
  });
  api.get('/repository/branches/:branch', (context) =>
    context.json({
      commit: { id: model.tipOf(context.req.param('branch')) ?? missing() },
      protected: model.protectedBranches.has(context.req.param('branch')),
    }),
  );
  api.post('/deploy_keys', async (context) => {
    requireLevel(context, 'admin');
    const { title, can_push } = await bodyOf(
      context,
      z.strictObject({ title: z.string(), key: z.string(), can_push: z.boolean() }),
    );
    model.deployKeys.push({ title, write: can_push });
    return context.json({ id: model.nextId(), title, can_push }, 201);
  });

  api.get('/merge_requests', (context) => {
    const branch = context.req.query('source_branch');
    return context.json(
      listed(
        context,
        model.pulls.filter(({ head }) => head === (branch ?? head)),
      ).map(listedRequest),
    );
  });
  api.post('/merge_requests', async (context) => {
    const fields = z.strictObject({
      title: z.string().min(1).max(255),
      source_branch: z.string(),
      target_branch: z.string(),
      description: text,
    });
    const { title, source_branch: head, target_branch: base, description } = await bodyOf(context, fields);
    if (!model.tipOf(head)) refuse(400, { message: { source_branch: ['does not exist'] } });
    const other = model.pulls.find(
      (pull) => pull.state === 'open' && !pull.fork && pull.head === head && pull.base === base,
    );
    if (other)
      refuse(409, {
        message: [`Another open merge request already exists for this source branch: !${other.number}`],
      });
    const pull = model.openPull(context.var.account, title, head, { base });
    pull.body = afterQuickActions(pull, description);
    return context.json(wholeRequest(pull), 201);
  });
  api.get('/merge_requests/:iid', (context) => context.json(wholeRequest(pullIn(context))));
  api.get('/merge_requests/:iid/diffs', (context) => {
    const files = paged(context, model.files(pullIn(context)));
    return context.json(
      files.map(({ path, oldPath, patch }) => ({
        new_path: path,
        old_path: oldPath,
        diff: patch && `${patch}\n`,
      })),
    );
  });
  api.get('/merge_requests/:iid/approvals', (context) => {
    const approvals = pullIn(context).reviews.filter(({ verdict }) => verdict === 'APPROVED');
    return context.json({
      approved_by: approvals.map(({ author, createdAt }) => ({ user: user(author), approved_at: createdAt })),
    });
  });
  api.get('/merge_requests/:iid/reviewers', (context) => {
    const states = {
      COMMENT: 'reviewed',
      APPROVED: 'approved',
      REQUEST_CHANGES: 'requested_changes',
      PENDING: 'review_started',
    };
    const latest = new Map(pullIn(context).reviews.map((one) => [one.author, one]));
    return context.json(
      [...latest.values()].map(({ author, verdict, createdAt }) => ({
        user: user(author),
        state: states[verdict],
        created_at: createdAt,
      })),
    );
  });
  api.get('/merge_requests/:iid/discussions', (context) =>
    context.json(paged(context, discussionsOf(pullIn(context))).map(({ id, notes }) => ({ id, notes }))),
  );
  api.post('/merge_requests/:iid/discussions', async (context) => {
    const pull = pullIn(context);
    const { body, position: at } = await bodyOf(context, newDiscussion);
    const isFile = model
      .files(pull)
      .some(({ path, oldPath }) => path === at.new_path && oldPath === at.old_path);
    // An unchanged line needs both of its numbers.
    const place = model
      .places(pull, at.new_path)
      .find(({ oldLine, newLine }) => oldLine === at.old_line && newLine === at.new_line);
    if (!isFile || !place || at.head_sha !== pull.commit || at.base_sha !== refsOf(pull).base_sha)
      refuse(400, {
        message: '400 Bad request - Note {:line_code=>["can\'t be blank", "must be a valid line code"]}',
      });
    const first = model.note(context.var.account, afterQuickActions(pull, body));
    const thread: Thread = { ...place, resolved: false, notes: [first] };
    pull.threads.push(thread);
    model.touch(pull);
    return context.json({ id: idOf(first), notes: [note(first, thread)] }, 201);
  });
  api.post('/merge_requests/:iid/discussions/:id/notes', async (context) => {
    const pull = pullIn(context);
    const thread = pull.threads.find(({ notes }) => idOf(notes[0]) === context.req.param('id')) ?? missing();
    const reply = model.note(
      context.var.account,
      afterQuickActions(pull, (await bodyOf(context, newNote)).body),
    );
    thread.notes.push(reply);
    model.touch(pull);
    return context.json(note(reply, thread), 201);
  });

  api.get('/issues', (context) =>
    context.json(
      listed(
        context,
        model.topics.filter((topic) => !isPull(topic)),
      ).map(issue),
    ),
  );
  api.get('/issues/:iid', (context) =>
    context.json(issue(model.find(Number(context.req.param('iid')), 'issue') ?? missing())),
  );
  api.put('/:kind{issues|merge_requests}/:iid{[0-9]+}', async (context) => {
    const topic = topicIn(context);
    const fields = z
      .strictObject({ title: z.string().max(255), description: text, add_labels: z.string() })
      .partial();
    const { title = topic.title, description, add_labels } = await bodyOf(context, fields);
    const isReady = DRAFT.test(topic.title) && !DRAFT.test(title);
    topic.title = title;
    if (description !== undefined) topic.body = afterQuickActions(topic, description);
    for (const label of add_labels?.split(',') ?? []) model.label(context.var.account, topic, label);
    model.touch(topic, isReady ? 'ready' : undefined);
    return context.json(isPull(topic) ? wholeRequest(topic) : issue(topic));
  });
  api.get('/:kind/:iid/resource_label_events', (context) => {
    const events = paged(context, topicIn(context).labelEvents);
    return context.json(
      events.map(({ id, author, body, added, createdAt }) => ({
        id,
        action: added ? 'add' : 'remove',
        user: user(author),
        label: { name: body },
        created_at: createdAt,
      })),
    );
  });
  api.get('/:kind/:iid/notes', (context) => {
    const notes = discussionsOf(topicIn(context)).flatMap((discussion) => discussion.notes);
    return context.json(paged(context, context.req.query('sort') === 'asc' ? notes : notes.toReversed()));
  });
  api.post('/:kind/:iid/notes', async (context) => {
    const topic = topicIn(context);
    const { body } = await bodyOf(context, newNote);
    return context.json(note(model.comment(context.var.account, topic, afterQuickActions(topic, body))), 201);
  });
  api.put('/:kind/:iid/notes/:id', async (context) => {
    const topic = topicIn(context);
    const stored = topic.comments.find(({ id }) => String(id) === context.req.param('id')) ?? missing();
    stored.body = afterQuickActions(topic, (await bodyOf(context, newNote)).body);
    model.touch(topic);
    return context.json(note(Object.assign(stored, { updatedAt: topic.updatedAt })));
  });

  api.post('/statuses/:sha', async (context) => {
    requireLevel(context, 'write');
    const commit = context.req.param('sha');
    const fields = z.strictObject({
      state: z.enum(['running', 'success', 'failed']),
      name: z.string(),
      description: z.string().max(255),
      target_url: z.url().optional(),
    });
    const { state: wanted, target_url: url, ...rest } = await bodyOf(context, fields);
    const state = ({ running: 'pending', success: 'success', failed: 'failure' } as const)[wanted];
    if (
      state === 'pending' &&
      model.latestStatuses(commit).some((one) => one.name === rest.name && one.state === state)
    )
      refuse(400, {
        message:
          'Cannot transition status via :run from :running (Reason(s): Status cannot transition via "run")',
      });
    return context.json(status(model.setStatus({ commit, state, url, ...rest })), 201);
  });
  api.get('/repository/commits/:sha/statuses', (context) =>
    context.json(paged(context, model.latestStatuses(context.req.param('sha'))).map(status)),
  );
  api.get('/jobs/:id/trace', (context) =>
    context.text(model.statuses.find(({ id }) => String(id) === context.req.param('id'))?.log ?? missing()),
  );

  api.use('/hooks/*', (context, next) => {
    requireLevel(context, 'admin');
    return next();
  });
  const hookIn = (context: Context<Env>): number =>
    [...model.hooks.keys()].find((id) => String(id) === context.req.param('id')) ?? missing();
  async function saveHook(context: Context<Env>, id: number): Promise<object> {
    const { url, token, ...flags } = await bodyOf(context, newHook);
    model.hooks.set(id, { url, secret: token, events: Object.keys(flags).filter((flag) => flags[flag]) });
    return { id, url };
  }
  api.get('/hooks', (context) =>
    context.json(paged(context, [...model.hooks]).map(([id, { url }]) => ({ id, url }))),
  );
  api.post('/hooks', async (context) => context.json(await saveHook(context, model.nextId()), 201));
  api.put('/hooks/:id', async (context) => context.json(await saveHook(context, hookIn(context))));
  api.post('/hooks/:id/test/push_events', (context) => {
    send(
      'push_events',
      { object_kind: 'push', ref: 'refs/heads/main', after: model.tipOf('main') },
      hookIn(context),
    );
    return context.body(null, 201);
  });
  api.delete('/hooks/:id', (context) => {
    model.hooks.delete(hookIn(context));
    return context.body(null, 204);
  });

  return serve(app, /^\/api\/v4\//, model);
}
