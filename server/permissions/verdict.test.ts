import { expect, test } from 'vitest';
import { mode } from '@/lib/protocol/permissions';
import { judge } from './judge';
import { compileRules } from './rules/compile';
import { suggestedRules, verdictOf } from './verdict';

function verdict([tool, input, touches], policy, rules = {}) {
  const compiled = compileRules({ project: { allow: [], ask: [], deny: [], ...rules } });
  const judgement = judge({ tool, input, touches, cwd: '/workspace' }, compiled);
  return verdictOf(judgement, { readOnly: false, offline: false, ...policy });
}

const run = (command) => ['Bash', { command }];
const write = (path) => ['Write', { file_path: path }];
const fetchPage = ['WebFetch', { url: 'https://example.com' }];
const readForge = ['ReadForge', {}, { reaches: 'forge-read' }];
const push = ['Push', {}, { reaches: 'forge-write' }];

// In the order sandbox, default, acceptEdits, plan, dontAsk, bypassPermissions.
test.each([
  [['Read', { file_path: 'a' }], {}, 'allow allow allow allow allow allow'],
  [['TodoWrite', {}], {}, 'allow allow allow allow allow allow'],
  [['NeverHeardOf', {}], {}, 'allow ask ask allow deny allow'],
  [run('git status && cat a | wc -l'), {}, 'allow allow allow allow allow allow'],
  [run('npm test'), {}, 'allow ask ask allow deny allow'],
  [run('npm test | tail'), { allow: ['Bash(npm test)'] }, 'allow allow allow allow allow allow'],
  [write('a'), {}, 'allow ask allow deny deny allow'],
  [write('/tmp/a'), {}, 'allow ask ask allow deny allow'],
  [write('~/a'), {}, 'allow ask ask deny deny allow'],
  [write('a'), { allow: ['Edit'] }, 'allow allow allow deny allow allow'],
  [write('.git/config'), {}, 'allow ask ask deny deny allow'],
  [run('mkdir -p a && echo x > a/b'), {}, 'allow ask allow allow deny allow'],
  [run('rm a'), {}, 'allow ask ask allow deny allow'],
  [run('mv a /tmp'), {}, 'allow ask ask allow deny allow'],
  [fetchPage, {}, 'ask ask ask ask deny allow'],
  [readForge, {}, 'allow allow allow allow allow allow'],
  [readForge, { ask: ['ReadForge'] }, 'ask ask ask ask deny allow'],
  [push, {}, 'ask ask ask deny deny ask'],
  [push, { allow: ['Push'] }, 'allow allow allow deny allow allow'],
  [push, { allow: ['*', 'Bash'] }, 'ask ask ask deny deny ask'],
  [push, { deny: ['Push'] }, 'deny deny deny deny deny deny'],
  [run('ls'), { ask: ['Bash(ls)'] }, 'ask ask ask ask deny allow'],
  [run('ls'), { deny: ['Bash(ls)'] }, 'deny deny deny deny deny deny'],
  [run('$TOOL push'), { ask: ['Bash(git push)'] }, 'ask ask ask ask deny allow'],
  [run('$TOOL push'), { deny: ['Bash(git push)'] }, 'ask ask ask ask deny deny'],
  [run('git $ACTION'), { ask: ['Bash(git:*)'], deny: ['Bash(git push)'] }, 'ask ask ask ask deny deny'],
  [run('ls'), { allow: ['Bash'], incomplete: true }, 'ask ask ask ask deny deny'],
  [run('ls'), { ask: ['Bash'], incomplete: true }, 'ask ask ask ask deny deny'],
  [run('cp a b'), {}, 'allow ask allow allow deny allow'],
])('%j under %j', (call, rules, expected) => {
  expect(mode.options.map((each) => verdict(call, { mode: each }, rules).outcome).join(' ')).toBe(expected);
});

test.each([
  'find . -delete',
  'sort -o a a',
  'git diff --output=a',
  'git -c core.pager=x log',
  'git branch -D old',
  'sed -n 1p -i a',
  'rg --pre x y',
  'find $WHERE',
  './ls',
  'PATH=.; ls',
  'for PATH in .; do ls; done',
  'LD_PRELOAD=x ls',
  'ls $(make)',
  'git -C sub push',
  'git -C status push',
  'git -C sub diff --ext-diff',
  'git -C $WHERE status',
  'git -C sub -c core.fsmonitor=x status',
  'git -c color.ui=never -c core.pager=cat\\;x log',
  'git --config-env=core.pager=X log',
  'git --exec-path=. status',
  'git --git-dir=made status',
  'git --git-dir made.git status',
  'git -C sub --paginate log',
  'GIT_PAGER=x git log',
  'env -C sub make',
  'env -C ls -C . make',
  'env -C ls make',
  'env -C sub LD_PRELOAD=x ls',
  'env -C sub -S make',
  'env -C $WHERE ls',
])('%j does not pass for a read-only command', (command) => {
  expect(verdict(run(command), { mode: 'default' }).outcome).toBe('ask');
});

test.each([
  'git -C /workspace status',
  'git -C a -C "b c" --no-pager log -5',
  'git -P --no-optional-locks -C sub branch -a',
  'git -c color.ui=never -c core.quotePath=false -c core.pager=cat diff',
  'git --git-dir=sub/.git --work-tree sub status',
  'GIT_PAGER=cat GIT_OPTIONAL_LOCKS=0 git log',
  'env -C sub ls',
  'env --chdir=sub git -C inner status',
])('%j only says where or how to read, and runs', (command) => {
  expect(verdict(run(command), { mode: 'default' }).outcome).toBe('allow');
});

test.each([
  ['git', 'status', '/etc', {}, 'allow'],
  ['git', 'log', 'sub', { deny: ['Bash(git log:*)'] }, 'deny'],
  ['git', 'log', 'sub', { ask: ['Bash(git log)'] }, 'ask'],
  ['git', '--no-pager log', 'sub', { deny: ['Bash(git --no-pager:*)'] }, 'deny'],
  ['env', 'cat key', 'sub', { deny: ['Read(/sub/key)'] }, 'deny'],
  ['env', 'cat passwd', '/etc', { ask: ['Read(//etc/**)'] }, 'ask'],
  ['env', 'cat passwd', '/etc', {}, 'allow'],
  ['env', 'sh -c "cat key"', 'sub', { deny: ['Read(/sub/key)'] }, 'deny'],
])('%s -C with %j in %s under %j is judged as after cd', (program, rest, folder, rules, outcome) => {
  const afterCd = `cd ${folder} && ${program === 'git' ? 'git ' : ''}${rest}`;
  for (const command of [afterCd, `${program} -C ${folder} ${rest}`])
    expect(verdict(run(command), { mode: 'default' }, rules).outcome, command).toBe(outcome);
});

test.each(['env -iCsub', 'env -u A --chdir sub', 'sudo -D sub', 'sudo --chdir=sub'])(
  'a rule for a file holds in the folder that %j goes to',
  (wrapper) => {
    const rules = { deny: ['Read(/sub/key)'] };
    expect(verdict(run(`${wrapper} cat key`), { mode: 'sandbox' }, rules).outcome).toBe('deny');
  },
);

test('the scope holds even where nothing asks', () => {
  const policy = { mode: 'bypassPermissions', readOnly: true, offline: true };
  expect(verdict(write('a'), policy, { allow: ['Edit'] }).reason).toContain('read-only');
  expect(verdict(fetchPage, policy, { allow: ['WebFetch'] }).reason).toContain('network');
});

test.each([
  [run('ls && CI=1 npm run build -- -w && git commit -m x'), ['Bash(npm run build:*)', 'Bash(git commit:*)']],
  [run('APP=1 make -j4 > "out [1].log"'), ['Edit(/out \\[1].log)', 'Bash(APP=1 make -j4)']],
  [run('mkdir one && touch one/x'), ['Bash(mkdir:*)', 'Bash(touch:*)']],
  [run('pytest tests/a.py; curl https://example.com'), ['Bash(pytest:*)', 'Bash(curl:*)']],
  [run('node ./build.js -w; source env.sh'), ['Bash(node ./build.js -w)', 'Bash(source env.sh)']],
  [run('rm -r dist'), ['Bash(rm -r dist)']],
  [run('find . -delete'), ['Bash(find . -delete)']],
  [write('src/a.ts'), ['Edit(/src/a.ts)']],
  [fetchPage, ['WebFetch(domain:example.com)']],
])('%j is offered rules that then allow it', (call, expected) => {
  const allow = suggestedRules(verdict(call, { mode: 'default' }).parts);
  expect(allow).toEqual(expected);
  expect(verdict(call, { mode: 'default' }, { allow }).outcome).toBe('allow');
});

test.each([
  ['rm -rf d2/*', 'rm -rf d2/\\*', 'rm -rf d2/a src'],
  ['rm *', 'rm \\*', 'rm a'],
  ['rm d/\\*', 'rm d/\\\\*', 'rm d/*'],
  ['find . -name "*.o" -delete', 'find . -name "\\*.o" -delete', 'find . -name "a" -o -name "b.o" -delete'],
  ['git -c x=y log -3', 'git -c x=y log:*', 'git -c x=y push'],
  ['git -C sub commit -m x', 'git -C sub commit:*', 'git -C sub push'],
  ['git "commit"', 'git "commit":*', 'git push'],
  ['npm --prefix web test', 'npm --prefix web test', 'npm --prefix web publish'],
  ['npm -v', 'npm -v', 'npm publish'],
  ['yarn', 'yarn', 'yarn publish'],
  ['npx @scope/tool --fix', 'npx @scope/tool:*', 'npx other'],
  ['npx -y tool', 'npx -y tool', 'npx -y other'],
  ['node -e "f(2*3)"', 'node -e "f(2\\*3)"', 'node -e "f(2);g(3)"'],
  ['python3 -m pytest', 'python3 -m pytest', 'python3 -m pip install x'],
  ['python3 --version', 'python3 --version', 'python3 a.py'],
  ['uv run python -c pass', 'uv run python -c pass', 'uv run python -c other'],
  ['awk -f a.awk b', 'awk -f a.awk b', 'awk -f c.awk b'],
  ['PATH=bin', 'PATH=bin', 'PATH=bin make'],
])('%j is offered Bash(%s), which does not allow %j', (command, specifier, wider) => {
  const allow = suggestedRules(verdict(run(command), { mode: 'default' }).parts);
  expect(allow).toEqual([`Bash(${specifier})`]);
  const outcomes = [command, wider].map((line) => verdict(run(line), { mode: 'default' }, { allow }).outcome);
  expect(outcomes).toEqual(['allow', 'ask']);
});

test.each([
  'rm -r "$dir"',
  'ls | xargs rm',
  'git $action',
  'node -e "$code"',
  'python3 - <<EOF\nprint(1)\nEOF',
  'echo 1 | node',
  'uv run python < a.py',
  `node -e "${'1;'.repeat(2000)}"`,
])('no rule is offered for a call whose text does not say what it does, or is too long: %#', (command) => {
  const { outcome, parts } = verdict(run(command), { mode: 'default' });
  expect([outcome, suggestedRules(parts)]).toEqual(['ask', []]);
});

test('no rule is offered where it could not stop the asking', () => {
  expect(suggestedRules(verdict(run('make; ls'), { mode: 'default' }, { ask: ['Bash(ls)'] }).parts)).toEqual(
    [],
  );
  expect(suggestedRules(verdict(run('$X'), { mode: 'default' }).parts)).toEqual([]);
});

test.each([
  ['ls && npm publish', 'default', 'Bash(npm publish)', []],
  ['npm test && npm publish | tail', 'default', 'Bash(npm test)', ['Bash(npm publish)']],
  ['ls && rm -r src', 'sandbox', undefined, []],
  ['npm test && rm -r src', 'sandbox', undefined, ['Bash(npm test)']],
  ['ls | tail', 'default', 'Bash(ls)', []],
])('%j in %s is credited to %s, and also to %j', (command, inMode, first, others) => {
  const allow = ['Bash(ls)', 'Bash(npm test)', 'Bash(npm publish)'];
  const { rule, otherRules } = verdict(run(command), { mode: inMode }, { allow });
  expect([rule?.text, otherRules.map(({ text }) => text)]).toEqual([first, others]);
});

test('with the network switched off, no rule opens the forge', () => {
  const allow = ['ReadForge', 'Push'];
  for (const call of [readForge, push])
    expect(verdict(call, { mode: 'sandbox', offline: true }, { allow }).reason).toMatch(/network/);
});
