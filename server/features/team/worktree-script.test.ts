// The scripts against real git, in a folder of the test's own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { CONFLICT_EXIT, SCRIPTS } from './worktree-script';

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'berth-worktrees-')));
const root = join(scratch, 'workspace');
const TREE = join(root, '.claude/worktrees/task-1');
const ENV = {
  PATH: process.env.PATH,
  HOME: scratch,
  GIT_CONFIG_NOSYSTEM: '1',
  TASK: '1',
  SUBJECT: 'The job',
  TREE,
  BRANCH: 'work-task-1',
  SESSION_BRANCH: 'work',
};

/** In a process group of its own, which is what a planted crash ends. */
async function run(script, env = {}) {
  const child = spawn('bash', ['-c', `exec 2>&1\n${script}`], {
    cwd: root,
    env: { ...ENV, ...env },
    detached: true,
  });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  return { code, output: output.trim() };
}

async function sh(script) {
  const { code, output } = await run(`set -e\n${script}`);
  expect(code, output).toBe(0);
  return output;
}

const commit = (changes) => sh(`${changes}; git add -A; git commit -qm Change`);
const inTree = (script) => sh(`cd "$TREE"; ${script}`);

beforeEach(async () => {
  rmSync(root, { recursive: true, force: true });
  mkdirSync(root);
  writeFileSync(join(scratch, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n');
  await sh('git init -qb work');
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test('a crash at any stretch, also while git writes files, loses nothing and merges the task once', async () => {
  // It counts the script's stretches and the files that git writes, and kills the script at the chosen one.
  const tick = `[ -z "\${CRASH_AT:-}" ] || { echo >>"$HOME/ticks"; [ $(wc -l <"$HOME/ticks") != $CRASH_AT ] || kill -9 0; }`;
  writeFileSync(join(scratch, 'tick'), tick);
  const ticking = `mv() { command mv "$@"; sh "$HOME/tick"; }; rm() { sh "$HOME/tick"; command rm "$@"; }`;
  await sh(
    `git config filter.tick.smudge 'sh "$HOME/tick"; cat'; echo '*.txt filter=tick' >.git/info/attributes`,
  );
  await commit('echo a >a.txt; echo gone >gone; echo file >swap; echo mine >mine');
  await sh('echo unsaved >mine; cp -a . "$HOME/start"');

  const stretches = new Set();
  for (let at = 1, crashed = true; crashed; at++) {
    await sh('find . -mindepth 1 -delete; cp -a "$HOME/start/." .; : >"$HOME/ticks"');
    crashed = false;
    const survive = async (script) => {
      const first = await run(`${ticking}\n${script}`, { CRASH_AT: String(at) });
      if (first.code === 0) return;
      expect(first.code, first.output).toBeNull();
      crashed = true;
      stretches.add(await sh('cut -d" " -f1 .git/berth-step'));
      await sh(script);
    };
    await survive(SCRIPTS.open);
    await sh(`echo theirs >theirs.txt; git add theirs.txt; git commit -qm Theirs
      cd "$TREE"; echo b >>a.txt; rm gone swap; mkdir swap; echo in >swap/in.txt; echo z >z.txt`);
    await survive(SCRIPTS.merge);
    await survive(SCRIPTS.close);
    const picture =
      await sh(`git status --short; git log --first-parent --format=%s; git branch; git worktree list | wc -l
      cat a.txt swap/in.txt z.txt theirs.txt mine; ls`);
    expect(picture.split('\n').join(', '), `a crash at ${at}`).toBe(
      'M mine, Merge task 1: The job, Theirs, Change, * work, 1, a, b, in, z, theirs, unsaved, a.txt, mine, swap, theirs.txt, z.txt',
    );
  }
  expect([...stretches]).toEqual(['add', 'commit', 'merge', 'check', 'advance', 'remove']);
}, 120_000);

test('a crash while the workspace is checked for changes leaves no lock on its index', async () => {
  await commit('echo a >a.txt');
  await sh(SCRIPTS.open);
  await inTree('echo new >new');
  await sh(`git config filter.crash.clean '[ ! -e "$PWD/.git/$CRASH_UNDER" ] || kill -9 0; cat'
    echo '*.txt filter=crash' >.git/info/attributes; touch -d yesterday a.txt`);
  expect((await run(SCRIPTS.merge, { CRASH_UNDER: 'index.lock' })).code).toBeNull();
  await sh(`rm .git/info/attributes\n${SCRIPTS.merge}`);
  expect(await sh('cat new')).toBe('new');
});

test('a repository without a commit gets one, and its uncommitted files stay', async () => {
  await sh(`echo mine >mine; git add mine\n${SCRIPTS.open}`);
  await inTree('echo new >new');
  await sh(SCRIPTS.merge);
  expect(await sh('git status --short; git ls-tree --name-only HEAD')).toBe('A  mine\nnew');
});

test('conflicts without markers wait for git add or git rm, and those with markers for their removal', async () => {
  await commit(String.raw`echo a >'a b'; printf '\0a' >binary; echo a >deleted`);
  await sh(SCRIPTS.open);
  await commit(String.raw`echo theirs >'a b'; printf '\0theirs' >binary; rm deleted`);
  await inTree(String.raw`echo mine >'a b'; printf '\0mine' >binary; echo mine >deleted`);
  const conflicts = (output) => ({ code: CONFLICT_EXIT, output });
  expect(await run(SCRIPTS.merge)).toEqual(conflicts('a b\nbinary\ndeleted'));
  await inTree(`git add 'a b'`);
  expect(await run(SCRIPTS.merge)).toEqual(conflicts('a b'));
  await inTree(`echo both >'a b'`);
  expect(await run(SCRIPTS.merge)).toEqual(conflicts('binary\ndeleted'));
  await inTree('git add binary; git rm -q deleted');
  await sh(SCRIPTS.merge);
  expect(await sh(String.raw`ls; cat 'a b'; tr -d '\0' <binary`)).toBe('a b\nbinary\nboth\nmine');
});

test('an ignored file of the workspace, commits that were left behind and late edits are not lost', async () => {
  await commit('echo .env >.gitignore');
  await sh(`echo secret >.env\n${SCRIPTS.open}`);
  await inTree('echo sample >.env; git add -f .env');
  expect(await run(SCRIPTS.merge)).toMatchObject({ code: 1, output: expect.stringContaining('.env') });
  expect(await sh('cat .env')).toBe('secret');

  await inTree('git switch -q --detach work');
  expect((await run(SCRIPTS.merge)).output).toContain('has left work-task-1');

  await inTree('git switch -q work-task-1; git mv .env .env.sample');
  await sh(SCRIPTS.merge);
  await inTree('echo late >late');
  expect((await run(SCRIPTS.close)).code).toBe(1);
  expect(await inTree('cat late')).toBe('late');
});

test("a task's ignored files reach the workspace, and its worktree stays if one would overwrite another", async () => {
  await commit(String.raw`printf '.env\nbuilt/\n' >.gitignore`);
  await sh(`echo mine >.env\n${SCRIPTS.open}`);
  await inTree(`mkdir 'a b' built; echo new >'a b/.env'; echo theirs >.env; touch built/out`);
  expect((await run(SCRIPTS.close)).code).toBe(1);
  expect(await sh('cat .env "$TREE/.env"')).toBe('mine\ntheirs');

  await inTree('echo mine >.env');
  await sh(SCRIPTS.close);
  expect(await sh(`cat 'a b/.env'; ls; git worktree list | wc -l`)).toBe('new\na b\n1');
});
