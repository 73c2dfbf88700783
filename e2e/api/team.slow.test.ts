import { expect, test } from 'vitest';
import { call, hang, httpError, newGate, say, wait } from '@/e2e/model/scripted-model';
import { hook, trustAll } from '@/e2e/support/hooks';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { scriptTeam, senderOf, tasksOf, teamOf } from '@/e2e/support/team';
import { until } from '@/e2e/support/until';

const { model, berth, api } = await sharedBerth();

const hire = (name, more) => ['SpawnTeammate', { name, role: 'helper', prompt: 'Help.', ...more }];
const TASK = ['TaskCreate', { subject: 'The job', description: 'Do it well.' }];
const complete = (taskId = '1') => call('TaskUpdate', { taskId, status: 'completed' });
const requestsOf = (name) => model.requests.filter((request) => senderOf(request) === name);
const resultsOf = (name) => requestsOf(name).flatMap(({ results }) => results.map(({ text }) => text));
const heardBy = (name) =>
  requestsOf(name)
    .map(({ text }) => text)
    .join('\n');
const requestIn = ({ text }) => /request (\w+-\d+)/.exec(text)[1];

const get = async (path) => (await api.request('GET', path)).json();
const bash = (command) => call('Bash', { command });

async function start(steps, { files = { 'a.txt': 'alpha\n' }, rules, ...options } = {}) {
  model.requests.length = 0;
  scriptTeam(model, steps);
  const projectId = await api.createProject(files);
  if ('.claude/settings.json' in files) await trustAll(api, projectId);
  if (rules) await api.request('PUT', `/projects/${projectId}/rules`, rules);
  const id = await api.createSession(projectId, { team: true, ...options });
  await api.send(id, 'Go.');
  return id;
}

test('only a team session has the tools, and a teammate can start no other agent', async () => {
  const alone = await start({}, { team: false });
  await api.untilIdle(alone);
  expect(JSON.stringify(model.requests[0].body)).not.toMatch(/teammate|TaskCreate/i);
  expect(await tasksOf(api, alone)).toEqual([]);
  expect((await api.request('POST', `/sessions/${alone}/tasks`, { subject: 'x' })).status).toBe(409);

  const id = await start({
    lead: [
      call(...hire('ann'))
        .call(...hire('Ann'))
        .call('SendMessage', { to: 'nobody', message: 'Hello' })
        .call('TaskGet', { taskId: 7 }),
    ],
  });
  await api.untilIdle(id);
  expect(resultsOf('lead').slice(1)).toEqual([
    'The name "Ann" is taken. Choose another.',
    'There is no teammate named "nobody". The team is: lead, ann.',
    'There is no task #7 on the board.',
  ]);
  const tools = requestsOf('ann')[0].body.tools.map(({ name }) => name);
  expect(tools).toEqual(expect.arrayContaining(['TaskUpdate', 'SendMessage', 'Edit']));
  expect(tools.filter((name) => /Spawn|^Agent$|AskUser|AnswerPlan/.test(name))).toEqual([]);
  const { checkpoints } = await (await api.request('GET', `/sessions/${id}/checkpoints`)).json();
  const rewind = { checkpointId: checkpoints[0].id, scope: 'both' };
  expect((await api.request('POST', `/sessions/${id}/rewind`, rewind)).status).toBe(409);
  const { commands } = await (await api.request('GET', `/sessions/${id}/commands`)).json();
  const names = commands.map(({ name }) => name);
  expect([names.includes('clear'), names.includes('rewind')]).toEqual([true, true]);
});

test("a person's task is claimed and merged; path rules hold in its worktree; a summary does not lose it", async () => {
  const id = await start(
    {
      lead: [call(...hire('ann'))],
      ann: [
        say('Ready.'),
        call('Read', { file_path: 'secrets/key' })
          .call('Bash', { command: 'cat secrets/key' })
          .call('Grep', { pattern: 'alpha' })
          .call('Write', { file_path: 'src/new.txt', content: 'new\n' }),
        call('Compact'),
        say('<summary>Some work was done.</summary>'),
        complete(),
      ],
    },
    {
      files: { 'a.txt': 'alpha\n', 'secrets/key': 'alpha\n', '.gitignore': '.claude/**\n' },
      rules: { allow: ['Edit(/src/**)'], deny: ['Read(/secrets/**)', 'Edit(/.claude/**)'] },
      mode: 'default',
    },
  );
  await api.untilIdle(id);
  await api.request('POST', `/sessions/${id}/tasks`, { subject: 'By hand', description: 'Add a file.' });
  expect((await api.untilIdle(id)).status).toBe('idle');

  expect(requestsOf('ann')[1].text).toMatch(/Task #1: By hand[^]*Add a file\.[^]*worktrees\/task-1/);
  const [read, cat, grep] = resultsOf('ann');
  expect([read, cat]).toEqual(Array(2).fill(expect.stringContaining('Read(/secrets/**)')));
  expect(grep).toBe('a.txt');
  const afterSummary = requestsOf('ann').find(({ opening }) => opening.includes('Some work was done.'));
  expect(afterSummary.opening).toMatch(/You are ann \(helper\)[^]*You hold this one\. Task #1: By hand/);
  expect(await api.readFile(id, 'src/new.txt')).toBe('new\n');
  expect(await tasksOf(api, id)).toMatchObject([
    { id: '1', status: 'completed', owner: 'ann', blockedBy: [] },
  ]);
  expect(heardBy('lead')).toContain('Tasks completed: 1. Open: 0.');
});

test("a teammate is read-only until the lead approves its plan, and the lead's word answers no card", async () => {
  const write = ['Write', { file_path: 'b.txt', content: 'beta' }];
  const answer = (approve) => (request) =>
    call('AnswerPlan', { requestId: requestIn(request), approve, feedback: 'Because.' });
  const plans = [answer(false), answer(true)];
  const lead = (request) =>
    request.text.includes('submits a plan')
      ? plans.shift()(request).call('AnswerPlan', { requestId: 'plan-0', approve: true })
      : say('Waiting.');
  const ann = ({ text }) => {
    if (text.includes('approved your plan')) return call(...write);
    return text.includes('sent your plan back')
      ? call(...write).call('SubmitPlan', { plan: 'Second' })
      : say('Waiting.');
  };
  const id = await start(
    {
      lead: [call(...hire('ann', { planRequired: true })), ...Array(9).fill(lead)],
      ann: [
        call('Bash', { command: 'touch b.txt' }).call('SubmitPlan', { plan: 'First' }),
        ...Array(9).fill(ann),
      ],
    },
    { rules: { ask: ['Write'] } },
  );
  const { pending } = await api.untilIdle(id);
  expect(pending).toMatchObject([{ kind: 'tool', asker: { type: 'ann' } }]);
  expect(resultsOf('ann')[0]).toContain('Read-only file system');
  expect(resultsOf('ann')[2]).toContain('read-only');
  expect(resultsOf('lead')).toContainEqual(
    expect.stringContaining('No request "plan-0" waits for your answer'),
  );
  expect((await teamOf(api, id)).teammates).toMatchObject([{ status: 'waiting', needsPlan: false }]);
  await api.request('POST', `/approvals/${pending[0].id}`, { decision: 'allow' });
  await api.untilIdle(id);
  expect(await api.readFile(id, 'b.txt')).toBe('beta');
});

test('a teammate declines a shutdown and then agrees; its task and its work pass to the next', async () => {
  const answer = (approve) => (request) =>
    call('AnswerShutdown', { requestId: requestIn(request), approve }).call('Bash', { command: 'true' });
  const steps = {
    lead: [call(...TASK).call(...hire('ann'))],
    ann: [say('Ready.'), call('Write', { file_path: 'half.txt', content: 'half' }), say('Stuck.')],
    bo: [say('Ready.'), complete()],
  };
  const id = await start(steps);
  await api.untilIdle(id);
  expect(heardBy('lead')).toMatch(/#1 \[in_progress, ann\] The job[^]*ann last said:\n<material>\nStuck\./);
  for (const approve of [false, true]) {
    steps.lead.push(call('RequestShutdown', { name: 'ann' }));
    steps.ann.push(answer(approve));
    await api.send(id, 'Let ann go.');
    await api.untilIdle(id);
  }
  expect(heardBy('lead')).toMatch(/ann declined request[^]*ann agreed to request/);
  expect(resultsOf('ann').at(-1)).toBe('You have shut down. End your turn.');
  expect(await tasksOf(api, id)).toMatchObject([{ status: 'pending', owner: null }]);

  steps.lead.push(
    call('Glob', { pattern: '**/*.txt' })
      .call(...hire('bo'))
      .call('SendMessage', { to: 'ann', message: 'Back?' }),
  );
  await api.send(id, 'Go on.');
  await api.untilIdle(id);
  expect(resultsOf('lead').at(-3)).toBe('a.txt');
  expect(resultsOf('lead').at(-1)).toBe('ann shut down as the lead asked. The team is: lead, bo.');
  expect(await api.readFile(id, 'half.txt')).toBe('half');
});

test("a failed teammate's task goes back, and a merge never overwrites the workspace's uncommitted work", async () => {
  const gate = newGate();
  const steps = {
    lead: [call(...TASK).call(...hire('ann'))],
    ann: [
      say('Ready.'),
      wait(gate).call('Bash', { command: 'echo theirs > a.txt' }),
      complete(),
      httpError(400),
    ],
  };
  const id = await start(steps);
  await gate.reached;
  await api.request('PUT', `/sessions/${id}/file?path=a.txt`, Buffer.from('mine\n'));
  gate.open();
  await api.untilIdle(id);
  expect(resultsOf('ann')[1]).toMatch(/Uncommitted changes in \/workspace are in the way.*a\.txt/);
  expect(heardBy('lead')).toContain('ann failed and has shut down');
  expect(await tasksOf(api, id)).toMatchObject([{ status: 'pending', owner: null }]);
  expect(await api.readFile(id, 'a.txt')).toBe('mine\n');
  expect(await api.readFile(id, '.claude/worktrees/task-1/a.txt')).toBe('theirs\n');
});

test('two agents that only mail each other are stopped, and a spell of work has 50 steps', async () => {
  const answering =
    (to) =>
    ({ text }) =>
      text.includes('Mail from') ? call('SendMessage', { to, message: 'Thanks!' }) : say('Idle.');
  const busy = ({ step }) => call('TaskGet', { taskId: 1, step });
  const steps = {
    lead: [
      call(...hire('ann'))
        .call(...hire('bo'))
        .call('SendMessage', { to: 'all', message: 'Talk.' }),
    ],
    ann: Array(99).fill(answering('bo')),
    bo: Array(99).fill(answering('ann')),
    cy: [say('Ready.'), ...Array(60).fill(busy)],
  };
  const id = await start(steps);
  await api.untilIdle(id);
  const { mail } = await (await api.request('GET', `/sessions/${id}/team/mail`)).json();
  expect(mail.filter(({ text }) => text === 'Thanks!')).toHaveLength(20);
  expect(mail.slice(-2)).toMatchObject([{ from: 'lead', to: 'all', recipient: 'bo' }, { recipient: 'ann' }]);
  const notices = (await api.events(id)).filter(({ type }) => type === 'notice.posted');
  expect(notices).toMatchObject([{ text: expect.stringContaining('ann and bo exchanged 20 messages') }]);

  steps.lead.push(call(...hire('cy')).call('TaskCreate', { subject: 'Endless', owner: 'cy' }));
  await api.send(id, 'More.');
  await api.untilIdle(id);
  expect(requestsOf('cy')).toHaveLength(1 + 50);
  await api.request('POST', `/sessions/${id}/teammates/cy/messages`, { text: 'Go on.' });
  await api.untilIdle(id);
  expect(requestsOf('cy')).toHaveLength(1 + 60 + 1);
});

test('Stop holds the whole team, also over a restart, until a person writes; one teammate can be stopped too', async () => {
  const steps = {
    lead: [call(...TASK).call(...hire('ann'))],
    ann: [say('Ready.'), hang(), hang()],
  };
  const id = await start(steps);
  await until('ann to be at work', () => requestsOf('ann').length === 2);
  await api.interrupt(id);
  await berth.restart();
  await api.request('POST', `/sessions/${id}/tasks`, { subject: 'Later' });
  expect((await api.session(id)).status).toBe('idle');
  expect(await teamOf(api, id)).toMatchObject({ paused: true, teammates: [{ status: 'idle', taskId: '1' }] });

  await api.send(id, 'Carry on.');
  await until('ann to go on', () => requestsOf('ann').length === 3);
  await api.request('POST', `/sessions/${id}/teammates/ann/stop`);
  await api.untilIdle(id);
  expect((await tasksOf(api, id)).map(({ status }) => status)).toEqual(['pending', 'pending']);
  const { teammates } = await teamOf(api, id);
  expect(teammates).toMatchObject([{ status: 'shut_down', shutDown: 'stopped' }]);
  expect(teammates[0].usage.outputTokens).toBeGreaterThan(0);
  const page = await (
    await api.request('GET', `/sessions/${id}/events?before=9999&agentId=${teammates[0].id}`)
  ).json();
  expect(new Set(page.events.map(({ agentId }) => agentId))).toEqual(new Set([teammates[0].id]));

  steps.ann.push(say('Back.'), complete('1'), say('One.'), complete('2'));
  await api.request('POST', `/sessions/${id}/teammates/ann/messages`, { text: 'Come back.' });
  await api.untilIdle(id);
  expect((await tasksOf(api, id)).map(({ status }) => status)).toEqual(['completed', 'completed']);
});

test("an open task's worktree is no change of the workspace, counts before a delete, and outlasts an archive", async () => {
  const steps = {
    lead: [call(...TASK).call(...hire('ann'))],
    ann: [
      say('Ready.'),
      bash(
        'echo kept > kept.txt; git add -A; git commit -qm Kept; echo staged > a.txt; git add -A; echo half > half.txt; mkdir built; touch built/x',
      ),
      say('Stuck.'),
      bash('git status --short; ls'),
      complete(),
    ],
  };
  const id = await start(steps, { files: { 'a.txt': 'alpha\n', '.gitignore': 'built/\n' } });
  await api.untilIdle(id);
  for (const scope of ['session', 'turn', 'uncommitted'])
    expect((await get(`/sessions/${id}/changes?scope=${scope}`)).files, scope).toEqual([]);
  expect(await get(`/sessions/${id}/publish`)).toMatchObject({ uncommitted: 0, inWorktrees: 2, setAside: 1 });

  expect((await api.request('POST', `/sessions/${id}/archive`)).ok).toBe(true);
  expect((await api.request('POST', `/sessions/${id}/tasks`, { subject: 'Late' })).status).toBe(409);
  await api.request('POST', `/sessions/${id}/restore`);
  await api.request('POST', `/sessions/${id}/teammates/ann/messages`, { text: 'Go on.' });
  await api.untilIdle(id);
  expect(resultsOf('ann')[1].trim()).toBe('M  a.txt\n?? half.txt\na.txt\nhalf.txt\nkept.txt');
  const files = await Promise.all(['a', 'half', 'kept'].map((name) => api.readFile(id, `${name}.txt`)));
  expect(files).toEqual(['staged\n', 'half\n', 'kept\n']);
});

test("in its worktree a teammate has hooks, the project's instructions once, and jobs that wake it", async () => {
  const settings = { hooks: { PreToolUse: [hook('echo "not in $PWD" >&2; exit 2', { matcher: 'Write' })] } };
  const id = await start(
    {
      lead: [call(...TASK).call(...hire('ann'))],
      ann: [
        say('Ready.'),
        call('Read', { file_path: 'src/a.ts' })
          .call('Write', { file_path: 'b.txt', content: 'beta' })
          .call('Bash', {
            command: 'until [ -e /workspace/go ]; do sleep 0.1; done; echo made > made.txt',
            run_in_background: true,
          }),
        say('I wait for the job.'),
        complete(),
      ],
    },
    {
      files: {
        'CLAUDE.md': 'Be brief.',
        'src/a.ts': 'alpha',
        '.claude/rules/source.md': '---\npaths: ["src/**"]\n---\nUse tabs.',
        '.claude/settings.json': JSON.stringify(settings),
      },
    },
  );
  await api.untilIdle(id);
  await api.request('PUT', `/sessions/${id}/file?path=go`, new Uint8Array());
  await until('the task', async () => (await tasksOf(api, id))[0].status === 'completed');
  await api.untilIdle(id);
  expect(resultsOf('ann')[1]).toContain('not in /workspace/.claude/worktrees/task-1');
  const heard = JSON.stringify(requestsOf('ann').at(-1).body);
  expect(heard.match(/Be brief\.|Use tabs\./g).sort()).toEqual(['Be brief.', 'Use tabs.']);
  expect(await api.readFile(id, 'made.txt')).toBe('made\n');
});

test('the lead can hold a task, and one whose worktree cannot be made does not hold the lead', async () => {
  const claim = (taskId) => call('TaskUpdate', { taskId, status: 'in_progress' });
  const id = await start({
    lead: [
      call(...TASK).call(...TASK),
      bash('mkdir -p .claude/worktrees/task-1'),
      claim('1'),
      claim('2').call('Write', { file_path: 'b.txt', content: 'beta' }),
      complete('2').call('Bash', { command: 'pwd; cat b.txt' }),
    ],
  });
  expect((await api.untilIdle(id)).status).toBe('idle');
  expect(resultsOf('lead')[3]).toContain('is in the way');
  expect(resultsOf('lead').at(-1)).toBe('/workspace\nbeta');
  expect(await tasksOf(api, id)).toMatchObject([
    { status: 'pending' },
    { status: 'completed', owner: 'lead' },
  ]);
});

test('a teammate that is stopped during a slow merge keeps its task until the merge is over', async () => {
  const slow = `touch /workspace/merging; until [ -e /workspace/go ]; do sleep 0.1; done; cat`;
  const id = await start({
    lead: [call(...TASK).call(...hire('ann'))],
    ann: [
      say('Ready.'),
      bash(
        `git config filter.slow.smudge '${slow}'; echo 'b.txt filter=slow' > /workspace/.git/info/attributes; echo beta > b.txt`,
      ),
      complete(),
    ],
  });
  await until('the merge', async () => (await api.request('GET', `/sessions/${id}/file?path=merging`)).ok);
  const stopped = api.request('POST', `/sessions/${id}/teammates/ann/stop`);
  await api.untilIdle(id);
  expect(await tasksOf(api, id)).toMatchObject([{ status: 'in_progress', owner: 'ann' }]);
  await api.request('PUT', `/sessions/${id}/file?path=go`, new Uint8Array());
  await stopped;
  await api.untilIdle(id);
  expect(await tasksOf(api, id)).toMatchObject([{ status: 'completed', owner: 'ann' }]);
  expect(await api.readFile(id, 'b.txt')).toBe('beta\n');
  expect(heardBy('lead')).not.toContain('Every teammate is idle');
}, 60_000);

test('a rewind waits for a slow merge, and takes its files back', async () => {
  const slow = 'touch /workspace/.git/merging; sleep 2; cat';
  const id = await start({
    lead: [call(...TASK).call(...hire('ann'))],
    ann: [
      say('Ready.'),
      bash(`git config filter.slow.smudge '${slow}'; echo beta > b.txt
        echo 'b.txt filter=slow' > /workspace/.git/info/attributes`),
      complete(),
    ],
  });
  const has = async (path) => (await api.request('GET', `/sessions/${id}/file?path=${path}`)).ok;
  await until('the merge', () => has('.git/merging'));
  const [{ id: checkpointId }] = (await get(`/sessions/${id}/checkpoints`)).checkpoints;
  expect((await api.request('POST', `/sessions/${id}/rewind`, { checkpointId, scope: 'files' })).status).toBe(
    200,
  );
  expect(await tasksOf(api, id)).toMatchObject([{ status: 'completed' }]);
  expect(await has('b.txt')).toBe(false);
}, 60_000);

test('a merge that is killed while the server lives is undone before its owner edits on', async () => {
  const diesOnce = '[ -e /workspace/.git/died ] || { touch /workspace/.git/died; kill -9 0; }; cat';
  const id = await start({
    lead: [call(...TASK).call(...hire('ann'))],
    ann: [
      say('Ready.'),
      bash(`echo beta > b.txt; (cd /workspace; echo theirs > t.txt; git add t.txt; git commit -qm Theirs
        git config filter.dies.smudge '${diesOnce}'; echo 't.txt filter=dies' > .git/info/attributes)`),
      complete(),
      bash('echo later >> b.txt'),
      complete(),
    ],
  });
  await api.untilIdle(id);
  expect(resultsOf('ann')[1]).toContain('git was killed');
  expect(await api.readFile(id, 'b.txt')).toBe('beta\nlater\n');
});

test("a share says that teammates' steps are not in it, and hides a secret that only a teammate read", async () => {
  const secret = 'only-ann-has-seen-this';
  const id = await start(
    {
      lead: [call(...hire('ann'))],
      ann: [bash('cat .env'), call('SendMessage', { to: 'lead', message: `It is ${secret}, I think.` })],
    },
    { files: { '.env': `PHRASE=${secret}\n` } },
  );
  await api.untilIdle(id);
  const { token } = await (
    await api.request('POST', `/sessions/${id}/shares`, { audience: 'public' })
  ).json();
  const [shared, own] = await Promise.all(
    [`/shared/${token}/export`, `/sessions/${id}/export`].map(async (path) =>
      (await api.request('GET', path)).text(),
    ),
  );
  for (const text of [shared, own])
    expect(text).toMatch(/teammates' own steps are not in it[^]*## Mail from ann/);
  expect(shared).toContain('It is [redacted], I think.');
});

test('an idle teammate shuts down, but a team at its cap waits as it is, and carries on once that is raised', async () => {
  await berth.restart({ BERTH_TEAMMATE_IDLE_SECONDS: '1' });
  const gate = newGate();
  const id = await start({
    lead: [call(...TASK).call(...hire('bo'))],
    bo: [say('Ready.'), wait(gate).call('Write', { file_path: 'b.txt', content: 'beta' })],
  });
  const capAt = (cap) => api.request('PUT', `/sessions/${id}/budget`, { scope: 'session', unit: 'usd', cap });
  await gate.reached;
  expect((await capAt(0.0001)).ok).toBe(true);
  gate.open();
  expect((await api.untilIdle(id)).status).toBe('error');
  expect(requestsOf('bo')).toHaveLength(2);

  // By the time that this one has idled long enough, so has bo.
  const idle = await start({ lead: [call(...hire('ann'))] });
  await until('ann to shut down', async () => (await teamOf(api, idle)).teammates[0]?.shutDown === 'idle');
  await berth.restart();
  expect((await teamOf(api, id)).teammates).toMatchObject([{ status: 'idle', taskId: '1' }]);

  scriptTeam(model, { bo: [complete()] });
  await capAt(5);
  expect((await api.untilIdle(id)).status).toBe('idle');
  expect(await tasksOf(api, id)).toMatchObject([{ status: 'completed', owner: 'bo' }]);
  expect(await api.readFile(id, 'b.txt')).toBe('beta');
});
