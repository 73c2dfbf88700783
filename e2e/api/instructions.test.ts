import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { addPerson } from '@/e2e/support/people';
import { noticesOf, playTurn } from '@/e2e/support/play-turn';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { instructionsIn } from '@/server/features/instructions/instruction';

const { model, berth } = await sharedBerth();

const json = async (...request) => (await berth.api.request(...request)).json();
const turn = (session, ...steps) => playTurn(model, berth.api, session, steps);
const read = (file_path) => call('Read', { file_path });
const textsIn = (text: string) =>
  Array.from(text.matchAll(/<instructions>\n(.*?)\n<\/instructions>/gs), ([, inner]) => inner);

test('the root files, rules and imports load once each, and what cannot load is named', async () => {
  const imports =
    'See @docs/a.md, @AGENTS.md, @copy.md, @gone.md, @../out.md, @~/home.md, @.env, @alias.md and `@code.md`. Ask @sam.';
  const repository = createRepository(berth.folder, {
    'CLAUDE.md': `<!-- for people -->\n${imports}`,
    '.claude/CLAUDE.md': Buffer.from('\ufeffGröße\r\nzählt @docs/b.md', 'utf16le'),
    'CLAUDE.local.md': 'Local @1.md',
    'AGENTS.md': 'Agents',
    'copy.md': 'Agents',
    'code.md': 'In a code span',
    'docs/a.md': 'A @../CLAUDE.md',
    'docs/b.md': 'B',
    '.env': 'SECRET=1',
    ...Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`${n}.md`, `Hop @${n + 1}.md`])),
    '.claude/rules/deep/style.md': '---\ndescription: Style\n---\nAlways',
    '.claude/rules/api.md': '---\npaths: src/**\n---\nScoped',
    '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Read(.env)'] } }),
  });
  symlinkSync('.env', join(repository.path, 'alias.md'));
  repository.commit('Link to the secret', {});
  const project = await json('POST', '/projects', { name: 'root', gitUrl: repository.path });

  // The first session reads the mirror, since its sandbox is still starting. The second reads its clone.
  for (const waitsForClone of [false, true]) {
    const session = await berth.api.createSession(project.id);
    if (waitsForClone) await berth.api.readFile(session, 'AGENTS.md');
    const [{ system }] = await turn(session);
    const hops = [2, 3, 4, 5].map((n) => `Hop @${n}.md`);
    const texts = [
      imports,
      'A @../CLAUDE.md',
      'Agents',
      'Größe\nzählt @docs/b.md',
      'B',
      'Local @1.md',
      ...hops,
      'Always',
    ];
    expect(textsIn(instructionsIn(system))).toEqual(texts);
    expect(instructionsIn(system)).toMatch(/^# Instructions\n/);
    expect(await noticesOf(berth.api, session)).toEqual([
      expect.stringContaining('makes a cycle (CLAUDE.md → docs/a.md → CLAUDE.md)'),
      'CLAUDE.md imports gone.md, which does not exist.',
      'CLAUDE.md imports ../out.md, which is outside the workspace.',
      'CLAUDE.md imports ~/home.md, which is outside the workspace.',
      '.env was not loaded: the rule Read(.env) keeps the agent from reading it.',
      'alias.md was not loaded: the rule Read(.env) keeps the agent from reading it.',
      '5.md was not loaded: imports go 4 deep at most.',
    ]);
  }
});

test('an import of any kind of file, or of a folder, is loaded or named; people and packages are not', async () => {
  const people = Array.from({ length: 100 }, (_, n) => `@person${n}`).join(' ');
  const repository = createRepository(berth.folder, {
    'CLAUDE.md':
      '@cafe\u0301.md @package.json @src/gone.ts @docs/gone @docs @.nvmrc @README @/etc/team.conf, not @types/node, @scope/name@1.2, @sam.lee or @param',
    'CLAUDE.local.md': `${people} @docs/a.md`,
    'docs/a.md': 'A',
    'caf\u00e9.md': 'Accented',
    'types/a.ts': '',
    '.claude/rules/most.md': '---\npaths: ["src/**", "!src/old/**"]\n---\nMost',
  });
  symlinkSync('gone.md', join(repository.path, '.claude/CLAUDE.md'));
  repository.commit('Link to nothing', {});
  const project = await json('POST', '/projects', { name: 'named', gitUrl: repository.path });
  for (const waitsForClone of [false, true]) {
    const session = await berth.api.createSession(project.id);
    if (waitsForClone) await berth.api.readFile(session, 'CLAUDE.md');
    expect(textsIn((await turn(session))[0].system)).toContain('Accented');
    expect(await noticesOf(berth.api, session)).toEqual([
      '.claude/rules/most.md: paths cannot leave files out, so !src/old/** has no effect.',
      '.claude/CLAUDE.md was not loaded: it is a symlink that leads to nothing in the repository.',
      'CLAUDE.md imports package.json, which does not exist.',
      'CLAUDE.md imports src/gone.ts, which does not exist.',
      'CLAUDE.md imports docs/gone, which does not exist.',
      'CLAUDE.md imports docs, which is a folder. Name its files instead.',
      'CLAUDE.md imports .nvmrc, which does not exist.',
      'CLAUDE.md imports README, which does not exist.',
      'CLAUDE.md imports /etc/team.conf, which is outside the workspace.',
      'CLAUDE.local.md has over 100 imports, so @docs/a.md and those after it were not loaded.',
    ]);
  }
});

test("a folder's instructions come at its first touch, and again after a summary, also across a restart", async () => {
  const session = await berth.api.createSession(
    await berth.api.createProject({
      'CLAUDE.md': 'Root',
      'AGENTS.md': 'Not beside a CLAUDE.md',
      'web/CLAUDE.md': 'Web',
      'web/ui/AGENTS.md': 'UI',
      'web/ui/a.css': '',
      'web/ui/b.tsx': '',
      'listed/CLAUDE.md': 'Listed',
      'shell/CLAUDE.md': 'Shell',
      'same/CLAUDE.md': 'Root',
      'untouched/CLAUDE.md': 'Never',
      'node_modules/dep/CLAUDE.md': 'A dependency',
      '.claude/rules/types.md': '---\npaths:\n  - "web/**/*.{ts,tsx}"\n---\nTyped',
    }),
  );
  const requests = await turn(
    session,
    read('web/ui/a.css'),
    read('web/ui/b.tsx'),
    read('web/ui/b.tsx').call('LS', { path: 'same' }).call('LS', { path: 'node_modules/dep' }),
    call('LS', { path: 'listed' }),
    call('Bash', { command: 'wc shell/CLAUDE.md' }),
  );
  expect(textsIn(requests[0].system)).toEqual(['Root']);
  expect(requests.map(({ text }) => textsIn(text))).toEqual([
    [],
    ['Web', 'UI'],
    ['Typed'],
    [],
    ['Listed'],
    ['Shell'],
  ]);

  await berth.restart();
  const [again, , after] = await turn(
    session,
    read('web/ui/b.tsx').call('Compact', {}),
    say('## Goal\nShort.'),
  );
  expect(textsIn(again.text)).toEqual([]);
  expect(textsIn(after.system)).toEqual(['Root']);
  expect(textsIn(after.text).sort()).toEqual(['Listed', 'Shell', 'Typed', 'UI', 'Web']);
  expect((await json('GET', `/sessions/${session}/knowledge`)).instructions).toHaveLength(6);
});

test('a file that is too long is cut, and both the agent and people are told', async () => {
  const session = await berth.api.createSession(
    await berth.api.createProject({ 'CLAUDE.md': 'A line.\n'.repeat(20_000) }),
  );
  const [text] = textsIn((await turn(session))[0].system);
  expect(text.length).toBeLessThanOrEqual(60_000);
  expect(text).toContain('Read CLAUDE.md for the rest');
  expect(await noticesOf(berth.api, session)).toEqual([expect.stringMatching(/^CLAUDE.md does not fit/)]);
});

test("the organisation's and the owner's instructions come first, and a change is appended", async () => {
  const projectId = await berth.api.createProject({ 'CLAUDE.md': 'Project' });
  const [owner, other] = await Promise.all([1, 2].map(() => addPerson(berth.api, { projectId })));
  const own = `/users/${owner.id}/instructions`;
  const status = async (api, ...request) => (await api.request(...request)).status;
  const { version } = await json('PUT', '/instructions', { text: 'Company' });
  await owner.api.request('PUT', own, { text: 'Mine\r\n' });
  await other.api.request('PUT', `/users/${other.id}/instructions`, { text: 'Theirs' });
  const session = await owner.api.createSession(projectId);
  const [first] = await turn(session);
  expect(textsIn(first.system)).toEqual(['Company', 'Mine', 'Project']);

  await json('PUT', '/instructions', { text: 'Company, anew', version });
  await owner.api.request('PUT', own, { text: '' });
  const [second, third] = await turn(session, read('CLAUDE.md'));
  expect(second.system).toBe(first.system);
  expect(textsIn(second.text)).toEqual(['Company, anew']);
  expect(second.text).toContain("The user's instructions have been removed");
  expect(third.text).toBe('');
  expect((await json('GET', `/sessions/${session}/knowledge`)).instructions).toMatchObject([
    { layer: 'organisation', text: 'Company, anew' },
    { path: 'CLAUDE.md' },
  ]);

  expect(await status(berth.api, 'PUT', '/instructions', { text: 'Late', version })).toBe(409);
  expect(await status(berth.api, 'PUT', '/instructions', { text: 'x'.repeat(20_001) })).toBe(400);
  expect(await status(owner.api, 'PUT', '/instructions', { text: 'Mine' })).toBe(403);
  expect(await status(other.api, 'GET', own)).toBe(404);
  const { entries } = await json('GET', '/audit?text=instructions.changed');
  expect(entries.map(({ details }) => details.after)).toEqual(['Company, anew', 'Company']);
  await json('PUT', '/instructions', { text: '' });
});
