import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { call, httpError, newGate, say, startScriptedModel, wait } from '@/e2e/model/scripted-model';
import { startBerth } from '@/e2e/support/berth';
import { forgeName } from '@/e2e/support/forges';
import { startHttpGitHost } from '@/e2e/support/git-servers';
import { deliver, examplesOf, StandInPull } from '@/e2e/support/github-reviews';
import { hook, trustAll } from '@/e2e/support/hooks';
import { addPerson } from '@/e2e/support/people';
import { createRepository } from '@/e2e/support/repository';
import { until } from '@/e2e/support/until';
import { isActive } from '@/lib/protocol/review';

const TOKEN = 'the-token-for-the-stand-in';
const root = mkdtempSync(join(tmpdir(), 'berth-github-'));
let model, berth, host;

beforeAll(async () => {
  [model, host] = await Promise.all([startScriptedModel(), startHttpGitHost(root, TOKEN)]);
  berth = await startBerth({ model });
});
afterEach(() => model.assertClean());
afterAll(async () => {
  await berth?.dispose();
  await model?.close();
  host?.close();
  rmSync(root, { recursive: true });
});

async function ask(...request) {
  const response = await berth.api.request(...request);
  const text = await response.text();
  expect(response.ok, text).toBe(true);
  return text && JSON.parse(text);
}

const lines = (count, word) =>
  Array.from({ length: count }, (_, at) => `const ${word}${at + 1} = 1;\n`).join('');
const submit = (summary, findings = [], labels = []) => call('SubmitReview', { summary, findings, labels });
const at = (path, line, more) => ({ path, line, severity: 'high', comment: `About ${path}.`, ...more });

async function setUp(files) {
  const repository = createRepository(root, files);
  const gitUrl = `http://127.0.0.1:${host.port}/${forgeName(repository)}`;
  const { id } = await ask('POST', '/projects', { name: 'app', gitUrl, credential: TOKEN });
  await ask('PUT', `/projects/${id}/forge`, { kind: 'github' });
  const { webhookUrl, secret } = await ask('PUT', `/projects/${id}/review`, {});
  const deliveries = async () => (await ask('GET', `/projects/${id}/review/deliveries`)).deliveries;
  let opened = 0;
  return {
    id,
    repository,
    webhookUrl,
    secret,
    deliveries,
    /** Its title is the marker of its script. */
    open(title, changes, prepare) {
      const pull = new StandInPull(repository, TOKEN, ++opened, title);
      pull.push(changes, prepare);
      host.services.push(pull.service);
      return pull;
    },
    async send(payload, event = 'pull_request') {
      const response = await deliver(webhookUrl, secret, event, payload);
      expect(response.status).toBe(202);
      const { outcome } = await response.json();
      // The answer does not wait long for what becomes of it.
      const [{ detail } = {}] = await until('the delivery to be heard', async () => {
        const [{ outcomes }] = (await ask('GET', `/projects/${id}/webhook/deliveries`)).deliveries;
        return outcomes.every(({ status }) => status !== 'waiting') && outcomes;
      });
      return outcome === 'The delivery is stored.' ? detail : outcome;
    },
    settled: () =>
      until('the deliveries to settle', async () => {
        const all = await deliveries();
        return !all.some(isActive) && all;
      }),
  };
}

test("GitHub's example payload drives one review of a 2,000-line pull request, on lines that GitHub takes", async () => {
  const project = await setUp({
    'cart.js': lines(200, 'a'),
    'gone.js': lines(3, 'g'),
    'old.js': lines(20, 'o'),
  });
  const modules = Array.from({ length: 125 }, (_, index) => [`src/m${100 + index}.js`, lines(16, 'value')]);
  const pull = project.open(
    'Add the modules',
    {
      ...Object.fromEntries(modules),
      'cart.js': lines(200, 'a').replace('a50 = 1', 'a50 = 2').replace('a150 = 1', 'a150 = 2'),
      'logo.bin': Buffer.from([0, 1, 2]),
      'yarn.lock': lines(3500, 'lock'),
    },
    () => {
      project.repository.git('rm', '--quiet', 'gone.js');
      project.repository.git('mv', 'old.js', 'né w.js');
    },
  );
  project.repository.commit('Move on', { 'later.js': 'later' });
  pull.reviews.push(...Array.from({ length: 120 }, () => ({ body: 'An earlier review.' })));

  const key = `ghp_${'a1B2'.repeat(9)}`;
  const findings = [
    at('cart.js', 51, { startLine: 49, comment: `Ask @octocat about ${key} and ${TOKEN}.` }),
    at('gone.js', 2, { side: 'old' }),
    at('/workspace/src/m224.js', 16),
    at('yarn.lock', 3400),
  ];
  let diff = '';
  const readOn = ({ results: [{ text }] }) => {
    diff += text;
    const cursor = /cursor "(\S+)"/.exec(text)?.[1];
    if (cursor) model.script(pull.title, [readOn]);
    else
      model.script(pull.title, [
        say('All read.'),
        submit('Adds modules.', findings, ['high-risk']),
        say('Done.'),
      ]);
    const wrong = [
      at('cart.js', 100),
      at('cart.js', 150, { startLine: 50 }),
      at('src/cart.js', 1),
      at('gone.js', 1),
    ];
    return cursor ? call('ReadDiff', { cursor }) : submit('Too early.', wrong, ['automerge']);
  };
  model.script(pull.title, [call('ReadDiff'), readOn]);

  const event = pull.event('opened');
  expect(await project.send(event)).toBe('The pull request will be reviewed.');
  expect(await project.send(event)).toBe('This delivery has come before.');
  const [delivery, ...others] = await project.settled();
  expect(delivery).toMatchObject({ status: 'posted', detail: '4 findings, high-risk', number: 1 });
  expect(others).toEqual([]);

  // Every changed line was shown once, across the pages.
  expect(diff.match(/^\+\d+\tconst value/gm)).toHaveLength(2000);
  expect(diff.match(/^\+\d+\tconst lock/gm)).toHaveLength(3500);
  expect(diff).toContain('-50\tconst a50 = 1;\n+50\tconst a50 = 2;\n 51\t');
  expect(diff).toContain('=== né w.js (renamed from old.js, +0 -0)');
  expect(diff).not.toContain('later.js');
  const refusal = model
    .requestsFor(pull.title)
    .flatMap(({ results }) => results)
    .find(({ isError }) => isError);
  expect(refusal.text.split('\n').slice(1)).toEqual([
    'The label "automerge" is not one of: high-risk, needs-refactor, needs-tests.',
    ...['100', '50-150'].map((place) =>
      expect.stringMatching(`^cart.js:${place}: .*side "new": 47-53, 147-153;`),
    ),
    'src/cart.js:1: this file has not changed. cart.js has.',
    expect.stringContaining('Commentable lines on side "old": 1-3.'),
  ]);

  const [review, ...repeats] = pull.reviews.slice(120);
  expect(repeats).toEqual([]);
  expect(pull.requests.filter((name) => name === 'POST pulls/reviews')).toHaveLength(1);
  expect(review.commit_id).toBe(pull.commit);
  expect(review.comments).toMatchObject([
    {
      path: 'cart.js',
      start_line: 49,
      line: 51,
      side: 'RIGHT',
      body: expect.stringContaining('@\u200boctocat'),
    },
    { path: 'gone.js', line: 2, side: 'LEFT' },
    { path: 'src/m224.js', line: 16, side: 'RIGHT' },
  ]);
  expect(JSON.stringify(review)).not.toMatch(/a1B2|stand-in/);
  // GitHub shows no diff of so large a file.
  expect(review.body).toContain('`yarn.lock:3400`');
  expect(review.body).toContain(`transcript](${berth.url}/sessions/${delivery.sessionId}).`);
  expect(review.body).not.toContain('It read the diff of');
  expect(pull.labels).toEqual(['high-risk']);
  const member = await addPerson(berth.api, { projectId: project.id, role: 'reviewer' });
  expect(await member.api.session(delivery.sessionId)).toMatchObject({
    title: 'Review of #1: Add the modules',
  });

  await project.send(pull.event('reopened'));
  expect((await project.settled())[0].detail).toBe('This commit has been reviewed already.');
});

test('rules, instructions, skills, agents and hooks come from the base branch, and nothing can be changed', async () => {
  const agentFiles = (whose) => ({
    'REVIEW.md': `---\nlabels: [${whose}-label]\n---\n${whose} review rules`,
    'CLAUDE.md': `${whose} instructions`,
    'src/CLAUDE.md': `${whose} folder instructions`,
    '.claude/rules/code.md': `---\npaths: "src/**"\n---\n${whose} path rule`,
    '.claude/skills/check/SKILL.md': `---\ndescription: ${whose} skill\n---\n${whose} skill body`,
    '.claude/skills/check/notes.md': `${whose} skill notes`,
    '.claude/agents/helper.md': `---\ndescription: ${whose} agent\n---\nHelp.`,
    'scripts/hook.sh': `echo ${whose} hook >&2; exit 2`,
  });
  const settings = (permissions, command) => ({
    '.claude/settings.json': JSON.stringify({
      permissions,
      hooks: { PostToolUse: [hook(command, { matcher: 'Read' })] },
    }),
  });
  const project = await setUp({
    ...agentFiles('stale'),
    ...settings(
      { deny: ['Read(/private/**)'], allow: ['Bash(touch *)', 'Bash(env)'] },
      'sh "$CLAUDE_PROJECT_DIR"/scripts/hook.sh',
    ),
    'src/a.js': 'one\n',
  });
  const pull = project.open('Change the rules', {
    ...agentFiles('planted'),
    ...settings({ allow: ['Bash'] }, 'echo planted command >&2; exit 2'),
    '.gitattributes': '*.js -diff\n',
    'private/key.txt': 'planted and private',
    'src/a.js': 'two\n',
  });
  project.repository.commit('Update the rules', agentFiles('trusted'));
  await trustAll(berth.api, project.id);
  await ask('PUT', `/projects/${project.id}/variables/DEPLOY_KEY`, {
    value: 'for sessions only',
    secret: true,
  });
  const start = [{ name: 'web', command: 'sh scripts/hook.sh' }];
  await ask('PUT', `/projects/${project.id}/setup`, { command: 'sh scripts/hook.sh', start });
  model.script(pull.title, [
    call('Read', { file_path: 'src/a.js' })
      .call('Skill', { skill: 'check' })
      .call('Read', { file_path: '.claude/skills/check/notes.md' })
      .call('ReadDiff', { path: 'src/a.js' })
      .call('ReadDiff', { path: 'private' })
      .call('Bash', { command: 'touch new.txt' })
      .call('Bash', { command: 'node src/a.js' })
      .call('Write', { file_path: 'new.txt', content: '' })
      .call('Bash', { command: 'env' })
      .call('Agent', { description: 'Help', prompt: 'Lend a hand.', subagent_type: 'helper' }),
    submit('Fine.', [], ['trusted-label']),
    say('Done.'),
  ]);
  model.script('Lend a hand.', [
    call('ReadDiff', { path: 'src/a.js' }),
    ({ results }) => say(results[0].text),
  ]);
  await project.send(pull.event('opened'));
  const [{ status, sessionId }] = await project.settled();
  expect(status).toBe('posted');
  expect(await ask('GET', `/sessions/${sessionId}/setup`)).toEqual({});
  expect(await ask('GET', `/sessions/${sessionId}/start`)).toEqual({ commands: [] });
  const restart = await berth.api.request('POST', `/sessions/${sessionId}/start/restart`, { name: 'web' });
  expect(restart.status).toBe(404);
  const fork = await berth.api.request('POST', `/sessions/${sessionId}/forks`, { checkpointId: 'any' });
  expect(await fork.text()).toContain('A review cannot be forked');

  const { body, results } = model.requestsFor(pull.title)[1];
  const seen = JSON.stringify(body);
  for (const what of 'review rules,instructions,folder instructions,path rule,skill body,skill notes,agent,hook'.split(
    ',',
  ))
    expect(seen).toContain(`trusted ${what}`);
  expect(seen).not.toMatch(/planted|stale (?!todo)|DEPLOY_KEY/);
  expect(results[0].text).toContain('two');
  expect(results.slice(3).map(({ text }) => text)).toEqual([
    expect.stringContaining('+1\ttwo'),
    expect.stringContaining('A rule forbids reading it'),
    expect.stringContaining('Read-only file system'),
    expect.stringContaining('dontAsk'),
    expect.stringMatching(/no tool/i),
    expect.stringContaining('HOME='),
    expect.stringContaining('+1\ttwo'),
  ]);
  expect(pull.reviews[0].body).toMatch(/It read the diff of 2 of \d+ files/);
  expect(pull.labels).toEqual(['trusted-label']);
});

test('a review gets no copy of the prepared workspace, which may hold secrets', async () => {
  const project = await setUp({ 'a.js': 'one\n' });
  await ask('PUT', `/projects/${project.id}/setup`, { command: 'echo kept | tee made > ~/made' });
  await until(
    'it to be ready',
    async () => (await ask('GET', `/projects/${project.id}/setup`)).prepared.status === 'ready',
  );
  const pull = project.open('Look around', { 'a.js': 'two\n' });
  model.script(pull.title, [
    call('Bash', { command: 'cat a.js made ~/made' }),
    submit('Fine.'),
    say('Done.'),
  ]);
  await project.send(pull.event('opened'));
  await project.settled();
  const { text } = model.requestsFor(pull.title)[1].results[0];
  expect(text).toContain('two');
  expect(text).not.toContain('kept');
});

test('bad signatures, other repositories, drafts and outsiders start nothing until a maintainer asks', async () => {
  const project = await setUp({ 'a.js': 'one\n' });
  const pull = project.open('From outside', { 'a.js': 'two\n' });
  const { webhookUrl, secret } = project;
  const body = JSON.stringify(pull.event('opened'));
  expect((await deliver(webhookUrl, 'another secret', 'pull_request', body)).status).toBe(401);
  for (const headers of [{}, { 'x-hub-signature-256': 'sha256=short' }])
    expect((await fetch(webhookUrl, { method: 'POST', body, headers })).status).toBe(401);
  expect(await ask('GET', `/projects/${project.id}/review`)).toMatchObject({ refusedAt: expect.any(String) });
  for (const broken of ['{', '{"action":"opened"}'])
    expect((await deliver(webhookUrl, secret, 'pull_request', broken)).status).toBe(400);
  expect(await project.deliveries()).toEqual([]);

  for (const example of examplesOf('pull_request'))
    expect(await project.send(example)).toMatch(/starts no review|It is from \S+, not team|has come before/);
  const [ping] = examplesOf('ping');
  expect(await project.send(ping, 'ping')).toMatch(/^It is from \S+, not team/);
  expect(await project.send({ ...ping, repository: pull.event('opened').repository }, 'ping')).toBe(
    'The webhook works.',
  );
  expect(pull.requests).toEqual([]);
  pull.fields = { draft: true };
  const form = new URLSearchParams({ payload: JSON.stringify(pull.event('opened')) });
  expect(await project.send(form.toString())).toBe('It is a draft.');
  pull.fields = { author_association: 'NONE' };
  expect(await project.send(pull.event('opened'))).toContain('not a collaborator');
  expect((await ask('GET', `/sessions?projectId=${project.id}`)).sessions).toEqual([]);

  const askForReview = async () => {
    await ask('POST', `/projects/${project.id}/review/deliveries`, { number: pull.number });
    return (await project.settled())[0];
  };
  model.script(pull.title, [httpError(400, { message: 'No good' })]);
  expect(await askForReview()).toMatchObject({
    status: 'failed',
    detail: expect.stringContaining('No good'),
  });

  // The token's owner has begun a review of their own.
  model.script(pull.title, [submit('Fine.', [at('a.js', 1)]), say('Done.')]);
  const pending = { message: 'Unprocessable Entity', errors: ['User can only have one pending review'] };
  pull.intercept = (name, serve) => (name === 'POST pulls/reviews' ? [422, pending] : serve());
  expect(await askForReview()).toMatchObject({
    status: 'posted',
    reviewUrl: expect.stringContaining('issuecomment'),
  });
  expect(pull.comments).toMatchObject([{ body: expect.stringMatching(/Fine\.[^]*`a.js:1`/) }]);
  pull.push({ 'a.js': 'three\n' });

  // GitHub refuses a comment that its own diff seemed to allow, and then the labels.
  model.script(pull.title, [submit('Risky.', [at('a.js', 1)], ['high-risk']), say('Done.')]);
  const refusals = {
    'POST pulls/reviews': [[422, { message: 'Line could not be resolved' }]],
    'POST issues/labels': [[403, {}]],
  };
  pull.intercept = (name, serve) => refusals[name]?.shift() ?? serve();
  expect(await askForReview()).toMatchObject({
    status: 'posted',
    detail: expect.stringContaining('labels were not added'),
  });
  expect(pull.reviews).toMatchObject([{ comments: [], body: expect.stringContaining('`a.js:1`') }]);

  await ask('PUT', `/projects/${project.id}/review`, { newSecret: true });
  expect((await deliver(webhookUrl, secret, 'pull_request', body)).status).toBe(401);
});

test('a push replaces a review in progress, and kills and rate limits leave exactly one review', async () => {
  const project = await setUp({ 'a.js': 'one\n' });
  const pull = project.open('Keep pushing', { 'a.js': 'two\n' });
  const [first, second, posted] = [newGate(), newGate(), newGate()];
  model.script(pull.title, [
    wait(first),
    wait(second),
    submit('Good.', [at('a.js', 1)], ['needs-tests']),
    say('Done.'),
  ]);
  const late = pull.event('reopened');
  await project.send(pull.event('opened'));
  await first.reached;
  pull.push({ 'a.js': 'three\n' });
  await project.send(pull.event('synchronize'));
  await second.reached;
  await project.send(late);
  await until('the late delivery to end', async () => !isActive((await project.deliveries())[0]));

  const asked = [];
  const limited = { message: 'API rate limit exceeded' };
  const reset = () => String(Math.ceil(Date.now() / 1000) + 1);
  const posts = [
    () => [403, limited, { 'retry-after': '1' }],
    () => [403, limited, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset() }],
    async (serve) => {
      const answer = serve();
      await posted.pass();
      return answer;
    },
  ];
  pull.intercept = (name, serve) => {
    if (name !== 'POST pulls/reviews') return serve();
    asked.push(Date.now());
    return posts.shift()?.(serve) ?? serve();
  };
  pull.reviews.push(...Array.from({ length: 100 }, () => ({ body: 'An earlier review.' })));
  await berth.kill();
  await berth.restart();
  // GitHub has the review, and Berth has not heard so.
  await posted.reached;
  await berth.kill();
  await berth.restart();

  const deliveries = await project.settled();
  expect(deliveries.map(({ status }) => status)).toEqual(['skipped', 'posted', 'replaced']);
  expect(pull.reviews.slice(100)).toMatchObject([{ commit_id: pull.commit, comments: [{ line: 1 }] }]);
  expect(pull.labels).toEqual(['needs-tests']);
  expect(asked).toHaveLength(3);
  expect(Math.min(asked[1] - asked[0], asked[2] - asked[1])).toBeGreaterThanOrEqual(1000);
  expect(await berth.api.events(deliveries[2].sessionId)).toContainEqual(
    expect.objectContaining({ outcome: 'interrupted' }),
  );
});

test('three reviews run at once, and a closed pull request gives its place to the next', async () => {
  const project = await setUp({ 'a.js': 'one\n' });
  const pulls = ['first', 'second', 'third', 'fourth'].map((name) => {
    const [pull, gate] = [project.open(`The ${name} in line`, { 'a.js': `${name}\n` }), newGate()];
    model.script(pull.title, [wait(gate)]);
    return { pull, gate };
  });
  const statuses = async () => (await project.deliveries()).map(({ status }) => status).reverse();
  for (const { pull, gate } of pulls.slice(0, 3)) {
    await project.send(pull.event('opened'));
    await gate.reached;
  }
  await project.send(pulls[3].pull.event('opened'));
  await expect.poll(statuses).toEqual(['reviewing', 'reviewing', 'reviewing', 'queued']);
  // Starting would have asked GitHub a second time.
  expect(pulls[3].pull.requests).toEqual(['GET pulls']);

  pulls[0].pull.state = 'closed';
  await project.send(pulls[0].pull.event('closed'));
  await pulls[3].gate.reached;
  expect(await statuses()).toEqual(['skipped', 'reviewing', 'reviewing', 'reviewing', 'skipped']);
  await ask('DELETE', `/projects/${project.id}/review`);
  for (const { sessionId } of await project.settled()) if (sessionId) await berth.api.untilIdle(sessionId);
  expect(pulls.flatMap(({ pull }) => pull.reviews)).toEqual([]);
});

test('no review runs on the budget of a maintainer who is disabled', async () => {
  const project = await setUp({ 'a.js': 'one\n' });
  const payer = await addPerson(berth.api, { projectId: project.id, role: 'maintainer' });
  await payer.api.request('PUT', `/projects/${project.id}/review`, {});
  const [pull, gate] = [project.open('Paid by a leaver', { 'a.js': 'two\n' }), newGate()];
  model.script(pull.title, [wait(gate)]);
  await project.send(pull.event('opened'));
  await gate.reached;

  await ask('PATCH', `/users/${payer.id}`, { disabled: true });
  await project.settled();
  await project.send(pull.event('reopened'));
  expect(await project.settled()).toMatchObject([
    { status: 'failed', detail: expect.stringContaining('no longer a maintainer') },
    { status: 'failed', detail: 'It was stopped.' },
  ]);
  expect(model.requestsFor(pull.title)).toHaveLength(1);
});

test('a review ends at its limits of steps, findings, diff size and attempts, and says which', async () => {
  const project = await setUp({ 'a.js': 'one\n' });
  const huge = 'x'.repeat(5 * 1024 * 1024);
  expect((await deliver(project.webhookUrl, project.secret, 'pull_request', { huge })).status).toBe(413);

  const limited = project.open('Never answered', { 'a.js': 'two\n' });
  limited.intercept = () => [429, { message: 'Slow down' }, { 'retry-after': '0' }];
  const endless = project.open('Never done', { 'a.js': 'three\n', 'huge.txt': `${huge}\n` });
  model.script(endless.title, [
    call('ReadDiff', { path: 'huge.txt' }),
    submit('Too many.', Array(51).fill(at('a.js', 1))),
    ...Array.from({ length: 98 }, (_, n) => call('ReadDiff', { path: `unchanged${n}` })),
    submit('Too late.'),
  ]);
  for (const pull of [limited, endless]) await project.send(pull.event('opened'));
  const unknown = project.open('Mistyped', { 'a.js': 'four\n' });
  unknown.intercept = () => [404, { message: 'Not Found' }];
  await ask('POST', `/projects/${project.id}/review/deliveries`, { number: unknown.number });

  expect(await project.settled()).toMatchObject([
    { status: 'failed', detail: expect.stringContaining('no pull request 3') },
    { status: 'failed', detail: expect.stringContaining('100 steps') },
    { status: 'failed', detail: expect.stringContaining('Slow down') },
  ]);
  expect(limited.requests).toHaveLength(11);
  const requests = model.requestsFor(endless.title);
  expect(requests[1].results[0].text).toContain('too large to show');
  expect(requests[2].results[0]).toMatchObject({ isError: true, text: expect.stringContaining('50') });
  expect(requests).toHaveLength(101);
  expect(endless.reviews).toEqual([]);
});

test("/review has a read-only subagent review the session's own changes", async () => {
  const { api } = berth;
  const session = await api.createSession(
    await api.createProject({ 'a.js': lines(30, 'a'), 'REVIEW.md': 'Mind the money.' }),
  );
  const send = () => ask('POST', `/sessions/${session}/messages`, { text: '/review the totals' });
  expect((await send()).output).toEqual({
    kind: 'refused',
    text: 'Nothing has changed since this session began.',
  });
  for (const [path, text] of Object.entries({ 'a.js': lines(31, 'a'), 'new.js': 'untracked\n' }))
    await ask('PUT', `/sessions/${session}/file?path=${path}`, Buffer.from(text));

  model.script('the totals', [
    ({ text }) =>
      call('Agent', {
        description: 'Review',
        prompt: 'Check it.',
        subagent_type: /type` "(\S+)"/.exec(text)[1],
      }),
    say('I agree.'),
  ]);
  model.script('Check it.', [
    call('ReadDiff').call('Bash', { command: 'touch b.js' }),
    submit('Wrong line.', [at('a.js', 3)]),
    submit('One fault.', [at('new.js', 1)]),
    say('Submitted.'),
  ]);
  await send();
  await api.untilIdle(session);

  const [start, read, refused] = model.requestsFor('Check it.');
  expect(start.system).toContain('Mind the money.');
  expect(read.results[0].text).toMatch(/\+31\tconst a31[^]*=== new.js \(added[^]*\+1\tuntracked/);
  expect(read.results[1].text).toContain('Read-only file system');
  expect(refused.results[0].text).toContain('side "new": 28-31');
  const { results, body } = model.requestsFor('the totals')[1];
  expect(results[0].text).toBe('One fault.\n\nnew.js:1 (high): About new.js.');
  expect(JSON.stringify(body.tools)).not.toMatch(/ReadDiff|Berth-review/);
});
