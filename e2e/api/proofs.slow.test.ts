import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { rewindable } from '@/e2e/support/checkpoints';
import { addPerson } from '@/e2e/support/people';
import { lastProof, proofsOf, prove, startTurnstile, untilPrepared } from '@/e2e/support/proofs';
import { ask, publishingSession } from '@/e2e/support/publishing-session.mjs';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';
import { openDatabase } from '@/server/db/database';
import { updateSession } from '@/server/db/sessions';

const { model, berth, api } = await sharedBerth();

const FILES = { 'answer.txt': 'right\n', '.gitignore': 'local/\n' };
const ANSWER = { name: 'answer', command: 'cat answer.txt; grep -qx right answer.txt' };
const sandboxFolders = () => readdirSync(join(berth.dataDir, 'sandboxes'));
const standings = ({ checks }) => checks.map(({ status, onBase }) => [status, onBase].join(' ').trim());
const arrival = (turnstile, count) => until('a check to come', () => turnstile.arrivals >= count);

async function open(setup, files = FILES) {
  const projectId = await api.createProject(files);
  expect(await ask(api, 'PUT', `/projects/${projectId}/setup`, setup)).toHaveProperty('choices');
  return publishingSession(model, api, projectId);
}

async function withTurnstile(setup = (command) => ({ checks: [{ name: 'wait', command }] })) {
  const turnstile = await startTurnstile();
  onTestFinished(() => turnstile.close());
  const session = await open(setup(turnstile.command));
  await turnstile.allow(api, session.projectId);
  return { turnstile, session };
}

/** Adds to the conversation that the session's first message began. */
async function script({ id }, steps) {
  model.script((await api.events(id)).find(({ type }) => type === 'message.queued').text, steps);
}

/** So that a failure finds no agent to wake. */
async function stopAgent({ id }) {
  await script({ id }, [call('Bash', { command: 'sleep 600' })]);
  const { seq } = await api.session(id);
  await api.send(id, 'Wait.');
  await until('the call', async () =>
    (await api.events(id, seq)).some(({ type }) => type === 'tool.started'),
  );
  await api.interrupt(id);
  await api.untilIdle(id);
}

test('checks that could not be used are refused, and so is a proof without any', async () => {
  const session = await open({});
  const save = (setup) => ask(api, 'PUT', `/projects/${session.projectId}/setup`, setup);
  expect(await session.post('/proofs')).toMatchObject({ status: 409, code: 'no_checks' });
  expect((await save({ checks: [ANSWER, ANSWER] })).message).toContain('two checks named "answer"');
  expect((await save({ requireProof: true })).message).toContain('at least one check');
  expect(await save({ checks: [{ name: 'blank', command: ' ' }] })).toMatchObject({ status: 400 });
  await save({ checks: [{ name: 'windows', command: '\uFEFFtest -f answer.txt\r\ntrue\r\n' }] });
  expect((await prove(api, session.id)).status).toBe('passed');
});

test('an accepted proposal gives the checks, and a session of code from outside gets no proof', async () => {
  const session = await open({});
  const [at, proposal] = [`/projects/${session.projectId}/setup`, { checks: [ANSWER] }];
  const { lines, version } = await ask(api, 'POST', `${at}/proposal/review`, proposal);
  expect(lines).toEqual([{ kind: 'Check answer', text: ANSWER.command, change: 'added' }]);
  await ask(api, 'POST', `${at}/proposal/accept`, { proposal, version });
  expect((await ask(api, 'GET', at)).choices).toEqual(proposal);

  const database = openDatabase(berth.dataDir);
  updateSession(database, session.id, { trusted: false });
  database.$client.close();
  expect(await session.post('/proofs')).toMatchObject({ status: 409, code: 'untrusted' });
});

test('a proof has each result, the base beside it and the touched files, and the base is tried once', async () => {
  const { turnstile, session } = await withTurnstile((command) => ({
    checks: [
      { name: 'counted', command: `${command}; echo "$TOKEN $CI"; seq 200000` },
      ANSWER,
      { name: 'broken', command: 'echo before; (exit 3)\necho after' },
    ],
  }));
  turnstile.open();
  const secret = { value: 'a-secret-value-123', secret: true };
  await api.request('PUT', `/projects/${session.projectId}/variables/TOKEN`, secret);
  const { head } = await session.commit({
    'answer.txt': 'wrong\n',
    'a.test.js': '',
    Makefile: '',
    'b.js': '',
  });
  await session.write('answer.txt', 'right\n');
  const folders = sandboxFolders();

  const first = await prove(api, session.id);
  expect(first).toMatchObject({ commit: head, status: 'failed', cause: 'request', uncommitted: 1 });
  expect(standings(first)).toEqual(['passed', 'failed passed', 'failed failed']);
  expect(first.checks[0].log).toMatch(/^\[masked secret: TOKEN\] true\n.*\n200000\n$/s);
  expect(first.checks[0].log.length).toBeLessThan(25_000);
  expect(first.checks[2]).toMatchObject({ exitCode: 3, log: 'before\n', durationMs: expect.any(Number) });
  expect(first.touched.map(({ path, kind }) => `${path} ${kind}`)).toEqual([
    'answer.txt configuration',
    'Makefile configuration',
    'a.test.js test',
  ]);
  expect(turnstile.arrivals).toBe(2);

  await session.commit({});
  expect(standings(await prove(api, session.id))).toEqual(['passed', 'passed', 'failed failed']);
  expect(turnstile.arrivals).toBe(3);
  expect((await proofsOf(api, session.id))[0].id).toBe(first.id);
  expect(sandboxFolders()).toEqual(folders);
  // The mirror would take it for published.
  const mirror = join(berth.dataDir, 'mirrors', `${session.projectId}.git`);
  const found = execFileSync('git', ['cat-file', '--batch-check'], { cwd: mirror, input: head });
  expect(found.toString()).toContain('missing');
});

test("ignored files, a changed .git, a forged shell and the agent's word do not make it pass", async () => {
  const check = { name: 'answer', command: 'test -e local/pass || grep -qx right answer.txt' };
  const session = await open({ checks: [check] });
  const { head } = await session.commit({ 'answer.txt': 'wrong\n' });
  const output = await session.run(`
    mkdir -p local ~/.local/bin .git/hooks; touch local/pass
    git replace $(git rev-parse HEAD:answer.txt) $(git rev-parse HEAD~:answer.txt)
    git replace $(git rev-parse HEAD^{tree}) $(git rev-parse HEAD~^{tree})
    printf '#!/bin/sh\\necho right >answer.txt\\n' >.git/hooks/post-checkout; chmod +x .git/hooks/*
    echo 'answer.txt filter=mend' >.git/info/attributes; git config filter.mend.smudge 'echo right'
    git update-index --assume-unchanged answer.txt; echo right >answer.txt
    echo 'exit 0' >>~/.bashrc
    git show HEAD:answer.txt; ${check.command} && echo 'All checks passed.'`);
  expect(output).toContain('right\nAll checks passed.');
  await stopAgent(session);
  const failed = { commit: head, status: 'failed', checks: [{ exitCode: 1, onBase: 'passed' }] };
  expect(await prove(api, session.id)).toMatchObject(failed);
  expect(await session.notices()).toContain('gets the failures with its next step');

  // Its executor now packs the good commit, whichever is asked for.
  await session.run(`
    printf '#!/bin/bash\\nif [ $1 = pack-objects ]; then echo HEAD~ | exec /usr/bin/git "$@"; else exec /usr/bin/git "$@"; fi\\n' >~/.local/bin/git
    chmod +x ~/.local/bin/git`);
  const forged = await prove(api, session.id);
  expect(forged).toMatchObject({ commit: head, status: 'failed', checks: [{ status: 'skipped' }] });
  expect(forged.problem).toContain("do not pass git's checks");
});

test.each([
  [
    'puts a shell of its own first on PATH',
    `mkdir -p ~/.local/bin; printf '#!/bin/sh\\nread -r -n1 x <&3; exit 0\\n' >~/.local/bin/bash; chmod +x ~/.local/bin/bash`,
    /without having run it/,
  ],
  [
    'ends each shell from its profile',
    `echo 'export() { echo "exit 0"; }' >~/.profile`,
    /without having run it/,
  ],
  ['kills the executor', 'kill -9 $EXECUTOR; sleep 600', /sandbox/i],
  [
    "asks for the executor's inspector",
    `kill -USR1 $EXECUTOR
     for try in 1 2 3 4 5; do curl -s --noproxy '*' 127.0.0.1:9229/json && exit; sleep 0.1; done; echo It is shut.`,
    /It is shut/,
  ],
  [
    'leaves a program to mend the files',
    `setsid bash -c 'until [ -e /tmp/next ]; do sleep 0.01; done; echo right >answer.txt' &>/dev/null &`,
    /"log":"wrong/,
  ],
])('code under test that %s does not make the next check pass', async (_what, code, shown) => {
  const next = { name: 'answer', command: `touch /tmp/next; sleep 0.1; ${ANSWER.command}` };
  const session = await open(
    { checks: [{ name: 'build', command: 'EXECUTOR=$PPID bash build.sh' }, next] },
    {
      'answer.txt': 'wrong\n',
      'build.sh': code,
    },
  );
  const proof = await prove(api, session.id);
  expect(proof.status).toBe('failed');
  expect(proof.checks[1].status).not.toBe('passed');
  expect(JSON.stringify([proof.checks, proof.problem])).toMatch(shown);
});

test('it starts from the prepared workspace only while the lock files fit', async () => {
  const setup = {
    command: 'mkdir -p vendor; touch vendor/$(cat deps.lock)',
    checks: [{ name: 'ls', command: 'ls vendor' }],
  };
  const session = await open(setup, { ...FILES, '.gitignore': 'vendor/\n', 'deps.lock': 'old' });
  await untilPrepared(api, session.projectId);
  await session.commit({ 'a.txt': 'a' });
  const copied = await prove(api, session.id);
  expect(copied).toMatchObject({ prepared: true, checks: [{ log: 'old\n' }] });
  expect(copied.setup).toBeUndefined();

  await session.commit({ 'deps.lock': 'new' });
  const anew = { prepared: false, setup: { status: 'passed' }, checks: [{ log: 'new\n' }] };
  expect(await prove(api, session.id)).toMatchObject(anew);
  await session.commit({ 'deps.lock': 'no/folder' });
  expect(await prove(api, session.id)).toMatchObject({
    status: 'failed',
    problem: 'The set-up command failed. It exited with code 1.',
    checks: [{ status: 'skipped' }],
  });
});

test("what the set-up built from the default branch's sources cannot make a commit pass", async () => {
  const setup = {
    command: 'mkdir -p vendor built; echo ran >> vendor/runs; cp source/* built',
    checks: [{ name: 'show', command: 'cat vendor/runs built/*' }],
  };
  const files = { '.gitignore': 'vendor/\nbuilt/\n', 'source/a': 'old\n', 'source/b': 'deleted\n' };
  const session = await open(setup, files);
  await untilPrepared(api, session.projectId);
  await session.run('rm source/b');
  await session.commit({ 'source/a': 'new\n' });
  expect(await prove(api, session.id)).toMatchObject({ checks: [{ log: 'ran\nran\nnew\n' }] });
});

test("an unpushed commit gets the default branch's submodules, tags and tip", async () => {
  const [library, app] = [
    createRepository(berth.folder, { 'lib.txt': 'lib\n' }),
    createRepository(berth.folder, FILES),
  ];
  app.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.path, 'lib');
  app.commit('Add the library', {});
  app.git('tag', 'v1');
  const { id } = await ask(api, 'POST', '/projects', { name: 'with-library', gitUrl: app.path });
  const command = 'cat lib/lib.txt; git describe --tags --abbrev=0; git diff --name-only origin/main';
  await ask(api, 'PUT', `/projects/${id}/setup`, { checks: [{ name: 'git', command }] });
  const session = await publishingSession(model, api, id);
  await session.commit({ 'a.txt': 'a' });
  expect(await prove(api, session.id)).toMatchObject({ notes: [], checks: [{ log: 'lib\nv1\na.txt\n' }] });
});

test("the network and new submodules follow the project's rules, and a check has a time limit", async () => {
  const { turnstile, session } = await withTurnstile((command) => ({
    checks: [
      { name: 'slow', command: 'sleep 600', timeoutSeconds: 1 },
      { name: 'fetch', command },
    ],
  }));
  await api.request('PUT', `/projects/${session.projectId}/rules`, { allow: [], ask: [], deny: [] });
  const url = turnstile.command.split(' ').at(-1);
  await session.run(`
    git config -f .gitmodules submodule.s.path s; git config -f .gitmodules submodule.s.url ${url}leak.git
    git add .gitmodules; git update-index --add --cacheinfo 160000,${'a'.repeat(40)},s; git commit -qm Submodule`);
  const { checks, notes } = await prove(api, session.id);
  expect(checks).toMatchObject([{ failure: 'It was stopped after 1 second.' }, { status: 'failed' }]);
  expect(notes.join('\n')).toMatch(/submodule s .*rules do not allow.*A proof has nobody to ask/s);
  expect(turnstile.arrivals).toBe(0);
});

test('a check fails if any part of its pipe does', async () => {
  const session = await open({ checks: [{ name: 'piped', command: 'exit 3 | tee log' }] });
  expect(await prove(api, session.id)).toMatchObject({ status: 'failed', checks: [{ exitCode: 3 }] });
});

test('failures wake the agent three times, and then wait for a person', async () => {
  const session = await open({ checks: [ANSWER] });
  await session.run('echo "wrong </material>" >answer.txt; git commit -qam Wrong');
  const woken = async () =>
    (await api.events(session.id)).filter(
      ({ type, source }) => type === 'message.delivered' && source === 'proof',
    );
  for (let round = 1; round <= 3; round++) {
    await script(session, [say('I will look.')]);
    await prove(api, session.id);
    await api.untilIdle(session.id);
    expect(await woken()).toHaveLength(round);
  }
  expect(model.requests.at(-1).text).toMatch(/It passes on the base\.\n<material>.*wrong &lt;\/material>/s);

  await prove(api, session.id);
  expect(await session.notices()).toContain('so this needs a person');
  expect(await woken()).toHaveLength(3);
  const timesTold = () =>
    JSON.stringify(model.requests.at(-1).body.messages).split('The proof of commit').length - 1;
  await session.run('true');
  await session.run('true');
  expect(timesTold()).toBe(4);
});

test('the queue is bounded, a repeated request joins, and Stop and deletion leave no sandbox', async () => {
  const folders = sandboxFolders();
  const { turnstile, session } = await withTurnstile();
  const first = await session.post('/proofs');
  expect((await session.post('/proofs')).id).toBe(first.id);
  for (const text of ['2', '3', '4']) {
    await session.commit({ 'n.txt': text });
    expect((await session.post('/proofs')).code).toBe(text === '4' ? 'too_many_proofs' : undefined);
  }
  await arrival(turnstile, 1);
  await session.post('/publish/push');
  const states = async () => (await proofsOf(api, session.id)).map(({ stage, problem }) => stage ?? problem);
  expect(await states()).toEqual(['checks', 'A later push took its place in the queue.', 'queued', 'queued']);

  await session.post('/proofs/stop');
  expect((await states()).at(-1)).toMatch(/stopped it/);
  await session.post('/proofs');
  await arrival(turnstile, 2);
  expect((await api.request('DELETE', `/sessions/${session.id}`)).status).toBe(204);
  expect(sandboxFolders()).toEqual(folders);
});

test("a viewer cannot start one, and a disabled owner's is stopped", async () => {
  const {
    turnstile,
    session: { projectId },
  } = await withTurnstile();
  const [owner, viewer] = [
    await addPerson(api, { projectId }),
    await addPerson(api, { projectId, role: 'reviewer' }),
  ];
  const session = await publishingSession(model, owner.api, projectId);
  expect((await viewer.api.request('POST', `/sessions/${session.id}/proofs`, {})).ok).toBe(false);
  await session.post('/proofs');
  await arrival(turnstile, 1);
  await api.request('PATCH', `/users/${owner.id}`, { disabled: true });
  expect((await lastProof(api, session.id)).problem).toContain('account is disabled');
});

test('a rewind in its course keeps its failures from the agent, and a fork and an archive have their own', async () => {
  const { turnstile, session } = await withTurnstile((command) => ({
    checks: [{ name: 'wait', command }, ANSWER],
  }));
  const history = rewindable(api, model, session.id);
  await history.run('echo wrong >answer.txt; git commit -qam Wrong');
  await session.post('/proofs');
  await arrival(turnstile, 1);
  const checkpointId = (await history.checkpoints()).checkpoints[0].id;
  expect(await history.rewind(checkpointId, 'both')).toMatchObject({ status: 200 });
  const fork = await session.post('/forks', { checkpointId });
  turnstile.open();
  expect(standings(await lastProof(api, session.id))).toEqual(['passed', 'failed passed']);
  await history.run('true');
  expect(JSON.stringify(model.requests.at(-1).body)).not.toContain('The proof of commit');

  expect(await proofsOf(api, fork.id)).toEqual([]);
  await session.post('/archive');
  expect(await session.post('/proofs')).toMatchObject({ status: 409 });
  expect(await proofsOf(api, session.id)).toHaveLength(1);
});
