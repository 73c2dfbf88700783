import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call } from '@/e2e/model/scripted-model';
import { noticesOf, playTurn } from '@/e2e/support/play-turn';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';

const { model, berth } = await sharedBerth();

const skill = (name, fields, body) => ({
  [`.claude/skills/${name}/SKILL.md`]: `---\n${fields}\n---\n${body}`,
});
const load = (name, args) => call('Skill', { skill: name, args });
const run = (command) => call('Bash', { command });
const json = async (...request) => (await berth.api.request(...request)).json();

/** Plays one turn, and gives its first request and the result of each call. */
async function turn(session, ...calls) {
  const [first, ...later] = await playTurn(model, berth.api, session, calls);
  return { first, results: later.map(({ results }) => results[0].text) };
}

const notices = (session) => noticesOf(berth.api, session);

test('the prompt lists names and descriptions, and the tool loads a body', async () => {
  const repository = createRepository(berth.folder, {
    ...skill('release', 'description: Use when: a release is due', 'Tag $0 after !`git log -1 --format=%s`.'),
    ...skill('deploy', 'description: Ships it\ndisable-model-invocation: yes', 'Deploy.'),
    '.agents/skills/windows/SKILL.md': Buffer.from(
      '\ufeff---\r\ndescription: Größe\r\n---\r\nA\r\nB',
      'utf16le',
    ),
    '.agents/skills/release/SKILL.md': 'The loser of a clash.',
    '.claude/commands/git/tidy.md': '---\ndescription: Tidies branches\n---\nTidy.',
    '.claude/commands/plain.md': 'A command without a description.',
    'shared/lint/SKILL.md': '# Lint\n\nRuns the linter.\n\nStep one.',
  });
  symlinkSync('../../shared/lint', join(repository.path, '.claude/skills/lint'));
  symlinkSync('.', join(repository.path, '.claude/commands/again'));
  repository.commit('Link a skill', {});
  const project = await json('POST', '/projects', { name: 'skills', gitUrl: repository.path });
  const session = await berth.api.createSession(project.id);

  const { first, results } = await turn(
    session,
    load('/release', 'v2'),
    load('windows'),
    load('deploy'),
    load('x'),
  );
  expect(first.system.split('\n').slice(-4)).toEqual([
    '- lint: Runs the linter.',
    '- release: Use when: a release is due',
    '- windows: Größe',
    '- git:tidy: Tidies branches',
  ]);
  expect(results).toEqual([
    expect.stringMatching(/\/workspace\/\.claude\/skills\/release.*\n\nTag v2 after Link a skill\.$/),
    expect.stringMatching(/\n\nA\nB$/),
    expect.stringContaining('Only a person can invoke "deploy"'),
    'There is no skill "x". You can load: lint, release, windows, git:tidy.',
  ]);
  expect(await notices(session)).toEqual([]);
});

test('broken skills are named once, and without a usable one there is no tool and no list', async () => {
  const repository = createRepository(berth.folder, {
    '.claude/skills/open/SKILL.md': '---\ndescription: Never closed',
    '.claude/skills/empty/SKILL.md': '',
    '.claude/skills/huge/SKILL.md': 'x'.repeat(1024 * 1024 + 1),
    '.claude/skills/binary/SKILL.md': `${'x'.repeat(100)}\0`,
  });
  mkdirSync(join(repository.path, '.agents'));
  symlinkSync('../../elsewhere', join(repository.path, '.agents/skills'));
  repository.commit('Link out', {});
  const project = await json('POST', '/projects', { name: 'broken', gitUrl: repository.path });
  const session = await berth.api.createSession(project.id);

  const { first } = await turn(session);
  await turn(session);
  expect(first.body.tools.map(({ name }) => name)).not.toContain('Skill');
  expect(first.system).not.toContain('# Skills');
  expect(await notices(session)).toEqual([
    '.claude/skills/binary/SKILL.md was not loaded: it is not text.',
    '.claude/skills/huge/SKILL.md was not loaded: it is larger than 1 MB.',
    '.agents/skills was not loaded: it is a symlink that leads to nothing in the repository.',
    '.claude/skills/empty/SKILL.md: it is empty, so it was not loaded.',
    '.claude/skills/open/SKILL.md: its frontmatter has no closing ---, so the agent is not offered it.',
  ]);
});

test('allowed-tools wait for trust, last one turn, and lose to deny and ask rules', async () => {
  const project = await berth.api.createProject({
    ...skill('stamp', 'allowed-tools: Bash(touch:*)', 'Stamp it.'),
    ...skill('inline', 'allowed-tools: Bash(uname:*), Bash(touch:*)', 'On !`touch made && uname`.'),
  });
  await berth.api.request('PUT', `/projects/${project}/rules`, {
    deny: ['Bash(touch denied)'],
    ask: ['Bash(touch asked)'],
  });
  const session = await berth.api.createSession(project, { mode: 'dontAsk' });
  const needsApproval = expect.stringContaining('it needs approval');
  const ran = '[Exit code 0, no output.]';

  expect((await turn(session, load('stamp'), run('touch a'))).results[1]).toEqual(needsApproval);
  expect(await notices(session)).toEqual([
    expect.stringMatching(/stamp\/SKILL\.md.*until a maintainer trusts/),
  ]);

  const asking = await berth.api.createSession(project, { mode: 'default' });
  expect((await turn(asking, load('inline'))).results[0]).toMatch(
    /`touch made && uname` did not.*never ask/s,
  );

  for (const piece of (await json('GET', `/projects/${project}/trust`)).pieces) {
    await berth.api.request('POST', `/projects/${project}/trust`, piece);
  }
  const trusted = await turn(
    session,
    run('touch a'),
    load('stamp'),
    ...['a', 'denied', 'asked'].map((name) => run(`touch ${name}`)),
  );
  expect(trusted.results).toEqual([
    needsApproval,
    expect.stringContaining('Stamp it.'),
    ran,
    expect.stringContaining('Bash(touch denied)'),
    needsApproval,
  ]);
  expect((await turn(session, run('touch b'))).results).toEqual([needsApproval]);
  expect((await turn(asking, load('inline'))).results[0]).toMatch(/On Linux\.$/);
});

test('prose and prices stay text, and what Berth leaves out of a skill is named when it is used', async () => {
  const prose = 'Type `go !` to start `it`. It costs $1.50.';
  const project = await berth.api.createProject({
    ...skill('game', 'argument-hint: [level]', prose),
    ...skill('hinted', 'argument-hint: [from branch] <to>', 'Onto $1 for $2, after $ARGUMENTS[0].'),
    ...skill('rich', 'context: fork\nmodel: opus', 'See @docs/a.md.\n```\nNow: !`date`\n```'),
  });
  const session = await berth.api.createSession(project);
  const { results } = await turn(session, load('game', 'one two'), load('hinted', 'a b'));
  expect(results.map((text) => text.replace(/.*\n\n/, ''))).toEqual([
    `${prose}\n\nARGUMENTS: one two`,
    'Onto b for $2, after a.',
  ]);
  expect(await notices(session)).toEqual([]);

  expect((await turn(session, load('rich'))).results[0]).toContain('Now: !`date`');
  expect(await notices(session)).toEqual([
    expect.stringMatching(/rich\/SKILL\.md: @docs\/a\.md is not attached/),
    expect.stringMatching(/rich\/SKILL\.md: .*context, model/),
    expect.stringMatching(/rich\/SKILL\.md: !`date` did not run/),
  ]);
});

test('disallowed-tools hold for the rest of the turn, and need no trust', async () => {
  const project = await berth.api.createProject(
    skill('look', 'disallowed-tools: Bash(touch:*)', 'Only look.'),
  );
  const session = await berth.api.createSession(project);
  expect((await turn(session, load('look'), run('touch a'))).results[1]).toContain('Bash(touch:*) forbids');
  expect((await turn(session, run('touch a && ls a'))).results).toEqual(['a']);
});
