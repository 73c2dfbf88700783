import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { call, hang, httpError, newGate, reply, say, think, wait } from '@/e2e/model/scripted-model';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const FILES = {
  'a.txt': 'alpha\n',
  'src/b.txt': 'beta\n',
  'CLAUDE.md': 'Spell colour with a u.\n',
  '.claude/agents/team/checker.md': `\uFEFF---
name: checker
description: Checks things: quickly
tools: Read, Bash, Task
disallowedTools: Bash(rm *)
model: haiku
maxTurns: 2
permissionMode: bypassPermissions
---
Check twice.`.replaceAll('\n', '\r\n'),
  '.claude/skills/tidy/SKILL.md': 'Tidies imports.',
  '.claude/agents/broken.md': '---\nname: broken\n',
};

const { model, berth, api } = await sharedBerth();
let project;

beforeAll(async () => {
  project = await api.createProject(FILES);
});

const bash = (command) => call('Bash', { command });
const task = (prompt, subagent_type?) => ({ description: `Do ${prompt}`, prompt, subagent_type });
const delegate = (prompt, type?) => call('Agent', task(prompt, type));
const resultsOf = (marker) => model.requestsFor(marker).flatMap(({ results }) => results);
const toolsIn = ({ body }) => body.tools.map(({ name }) => name);
const ofType = async (id, wanted) => (await api.events(id)).filter(({ type }) => type === wanted);
const allow = ({ id }) => api.request('POST', `/approvals/${id}`, { decision: 'allow' });

/** Starts a session whose id is the marker of its main agent's script. */
async function begin(steps, options = {}, projectId = project) {
  const id = await api.createSession(projectId, options);
  model.script(id, steps);
  await api.send(id, `Work on ${id}`);
  return id;
}

test('a subagent has a history, a folder and read hashes of its own, and gives back only its report', async () => {
  const change = { file_path: '/workspace/a.txt', old_string: 'alpha', new_string: 'omega' };
  model.script('/own', [
    think('Try.').say('A private remark.').call('Edit', change).call('Bash', { command: 'pwd; cd /tmp' }),
    call('Read', { file_path: change.file_path }).call('Edit', change).call('Agent', task('deeper')),
    say('Changed ').stop('max_tokens'),
    say('it.'),
  ]);
  const id = await begin([
    call('Read', { file_path: 'a.txt' }).call('Bash', { command: 'cd src' }),
    delegate('/own'),
    bash('pwd; cat ../a.txt'),
    say('Done.'),
  ]);
  const state = await api.untilIdle(id);

  const [first, second, third] = model.requestsFor('/own');
  expect(first.opening).toBe('/own');
  expect(first.system).toMatch(/Spell colour with a u[^]*You are a subagent/);
  const left = toolsIn(model.requestsFor(id)[0]).filter((name) => !toolsIn(first).includes(name));
  expect(left.sort()).toEqual(['Agent', 'AskUserQuestion', 'ExitPlanMode']);
  expect(second.results).toMatchObject([
    { isError: true },
    { text: expect.stringMatching(/^\/workspace\s/) },
  ]);
  expect(third.results[2].text).toContain('no tool named Agent');
  expect(resultsOf(id).slice(2)).toMatchObject([
    { text: 'Changed it.', isError: false },
    { text: expect.stringMatching(/^\/workspace\/src\nomega/) },
  ]);
  expect(JSON.stringify(model.requestsFor(id).at(-1).body)).not.toContain('private remark');
  const replies = await ofType(id, 'model.replied');
  expect(new Set(replies.map(({ agentId }) => agentId)).size).toBe(2);
  expect(state.usage.outputTokens).toBe(replies.reduce((sum, { usage }) => sum + usage.outputTokens, 0));
});

test('ten subagents run at once, the eleventh after them, and a failure is one readable result', async () => {
  const gates = Array.from({ length: 10 }, newGate);
  const names = 'abcdefghijk'.split('').map((letter) => `part-${letter}`);
  gates.forEach((gate, index) => model.script(names[index], [wait(gate).say(`Report ${index}`)]));
  model.script('part-k', [
    say('Half way.').call('Write', { file_path: 'half.txt', content: 'x' }),
    httpError(400, { message: 'No good' }),
  ]);
  const calls = names.reduce((all, name) => all.call('Agent', task(name)), reply());
  const id = await begin([calls.call('Agent', task('x', 'wizard')).call('Agent', task(' ')), say('Done.')]);
  await Promise.all(gates.map(({ reached }) => reached));
  expect(await ofType(id, 'agent.started')).toHaveLength(10);
  await api.send(id, 'Meanwhile');
  expect((await api.session(id)).queued).toMatchObject([{ text: 'Meanwhile' }]);
  for (const gate of gates.toReversed()) gate.open();

  expect((await api.untilIdle(id)).status).toBe('idle');
  expect(resultsOf(id).map(({ text }) => text)).toEqual([
    ...gates.map((_, index) => `Report ${index}`),
    expect.stringMatching(/did not finish.*No good[^]*Half way[^]*\/workspace\/half.txt/),
    expect.stringContaining('The types are: general-purpose, Explore, Plan, checker'),
    expect.stringContaining('say what the subagent should do'),
  ]);
  expect(model.requestsFor(id).at(-1).text).toBe('Meanwhile');
});

test('Explore cannot write in any mode, and no subagent can in plan mode', async () => {
  const steps = [bash('cat a.txt; touch new').call('Write', { file_path: 'new', content: '' }), say('No.')];
  model.script('explorer', steps);
  model.script('planned', steps);
  const id = await begin([delegate('explorer', 'explore'), bash('touch mine; ls mine new'), say('Done.')]);
  await api.untilIdle(id);
  await api.untilIdle(await begin([delegate('planned', 'general'), say('Done.')], { mode: 'plan' }));

  expect(resultsOf('explorer').map(({ text }) => text)).toEqual([
    expect.stringMatching(/alpha[^]*Read-only file system/),
    expect.stringContaining('no tool named Write'),
  ]);
  expect(resultsOf(id)[1].text).toMatch(/cannot access 'new'[^]*mine/);
  expect(resultsOf('planned').map(({ text }) => text)).toEqual([
    expect.stringContaining('Read-only file system'),
    expect.stringContaining('plan mode'),
  ]);
  expect(model.requestsFor('planned')[0].opening).not.toContain('ExitPlanMode');
});

test("the project's rules hold for a subagent's calls, and for its type however that is spelled", async () => {
  const strict = await api.createProject(FILES);
  await api.request('PUT', `/projects/${strict}/rules`, {
    allow: [],
    ask: [],
    deny: ['Read(a.txt)', 'Task(Explore)'],
  });
  model.script('ruled', [call('Read', { file_path: 'a.txt' }), say('Refused.')]);
  const id = await begin(
    [delegate('ruled').call('Agent', task('never', ' EXPLORE')), say('Done.')],
    {},
    strict,
  );
  await api.untilIdle(id);
  expect(resultsOf('ruled')[0].text).toContain('rule Read(a.txt) forbids');
  expect(resultsOf(id)[1].text).toContain('rule Task(Explore) forbids');
});

test("a repository's type narrows the tools, model and steps, widens nothing, and reports at its limit", async () => {
  model.script('checked', [
    bash('rm a.txt'),
    bash('touch asked'),
    think('More.').say('So far, so good.').call('Bash', { command: 'touch late' }),
  ]);
  const id = await begin([delegate('checked', 'checker'), bash('ls'), say('Done.')], { mode: 'default' });
  const { pending } = await api.untilIdle(id);
  expect(pending).toMatchObject([{ kind: 'tool', asker: { type: 'checker', description: 'Do checked' } }]);
  await allow(pending[0]);
  expect((await api.untilIdle(id)).status).toBe('idle');

  const [first, second, last] = model.requestsFor('checked');
  expect([first.body.model, ...toolsIn(first)]).toEqual(['claude-haiku-5-5', 'Read', 'Bash']);
  expect(first.system).toMatch(/Check twice\.$/);
  expect(model.requestsFor(id)[0].system).toContain('Tidies imports.');
  expect(first.system).not.toContain('Tidies imports.');
  expect(second.results[0].text).toContain('Bash(rm *) forbids');
  expect(last.text).toContain('Write your report now');
  const [report, listing] = resultsOf(id);
  expect(report.text).toMatch(/all of its 2 steps[^]*So far, so good/);
  expect(listing.text.trim().split('\n').sort()).toEqual(['CLAUDE.md', 'a.txt', 'asked', 'src']);
  expect(JSON.stringify(model.requestsFor(id)[0].body.tools)).toContain('- checker: Checks things: quickly');
  expect((await ofType(id, 'notice.posted')).map(({ text }) => text)).toEqual([
    expect.stringMatching(/broken.md was not loaded.*\n.*checker.md: Berth ignores permissionMode/),
  ]);
});

test("a subagent's summary brings its task back word for word", async () => {
  model.script('long-task', [
    call('LS', { path: '.' }),
    call('Compact'),
    say('It listed.'),
    say('Summed up.'),
  ]);
  const id = await begin([delegate('long-task, exactly so'), say('Done.')]);
  await api.untilIdle(id);
  const last = model.requestsFor('long-task').at(-1);
  expect(last.step).toBe(0);
  expect(last.opening).toMatch(/It listed[^]*long-task, exactly so/);
  expect(last.system).toContain('You are a subagent');
  expect(resultsOf(id)[0].text).toBe('Summed up.');
});

test('Stop ends the command, the request and the card of three subagents', async () => {
  model.script('stop-command', [bash('echo begun; tail -f a.txt')]);
  model.script('stop-request', [hang()]);
  model.script('stop-card', [bash('touch x')]);
  const all = delegate('stop-command').call('Agent', task('stop-request')).call('Agent', task('stop-card'));
  const id = await begin([all, bash('ps -eo args'), say('Done.')], { mode: 'default' });
  await (await api.stream(id)).frame('tool.output');
  await until('a card', async () => (await api.session(id)).pending.length === 1);
  await api.interrupt(id);

  expect(await api.session(id)).toMatchObject({ status: 'idle', pending: [] });
  await model.requestsFor('stop-request')[0].closed;
  expect((await ofType(id, 'turn.ended')).map(({ outcome }) => outcome)).toEqual(
    Array(4).fill('interrupted'),
  );
  await api.send(id, 'Look');
  await allow((await api.untilIdle(id)).pending[0]);
  await api.untilIdle(id);
  expect(resultsOf(id).map(({ text }) => text)).toEqual([
    ...Array(3).fill(expect.stringContaining('stopped the subagent')),
    expect.stringMatching(/^(?![^]*tail -f)[^]*ps -eo/),
  ]);
});

test('kill -9 resumes the turn and its subagents with their card, and runs nothing twice', async () => {
  model.script('kill-done', [say('Early.')]);
  model.script('kill-busy', [bash('echo ran >> runs; echo begun; sleep 600'), say('Resumed.')]);
  model.script('kill-card', [bash('touch approved'), say('Approved.')]);
  const asking = await api.createProject({
    '.claude/settings.json': '{"permissions":{"ask":["Bash(touch *)"]}}',
  });
  const all = ['kill-done', 'kill-busy', 'kill-card'].reduce(
    (calls, name) => calls.call('Agent', task(name)),
    reply(),
  );
  const id = await begin([all.call('Bash', { command: 'cat runs; ls' }), say('Done.')], {}, asking);
  await (await api.stream(id)).frame('tool.output');
  const { pending } = await api.untilIdle(id);
  const finishedCalls = (count) =>
    until(
      'reports',
      async () => (await ofType(id, 'tool.finished')).filter(({ name }) => name === 'Agent').length === count,
    );
  await finishedCalls(1);
  await berth.kill();
  await berth.restart();
  await finishedCalls(2);
  await berth.restart();

  expect((await api.session(id)).pending).toEqual(pending);
  await allow(pending[0]);
  expect((await api.untilIdle(id)).status).toBe('idle');
  expect(resultsOf('kill-busy')[0].text).toContain('outcome is unknown');
  expect(resultsOf(id).map(({ text }) => text.trim())).toEqual([
    'Early.',
    'Resumed.',
    'Approved.',
    'ran\napproved\nruns',
  ]);
  expect(await ofType(id, 'agent.started')).toHaveLength(3);
  expect((await ofType(id, 'tool.started')).filter(({ name }) => name === 'Agent')).toHaveLength(3);
});

test("a subagent spends the session's budget, and stops at its cap", async () => {
  const gate = newGate();
  model.script('costly', [wait(gate).call('LS', { path: '.' })]);
  const id = await begin([delegate('costly')]);
  await gate.reached;
  await api.request('PUT', '/caps', { sessionUsd: 0.0001 });
  onTestFinished(() => api.request('PUT', '/caps', {}));
  gate.open();
  expect((await api.untilIdle(id)).status).toBe('error');
  expect((await ofType(id, 'turn.ended')).map(({ error }) => error.code)).toEqual([
    'session_cap',
    'session_cap',
  ]);
});
