import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hook } from '@/e2e/support/hooks';
import { reviewOf } from './call-hooks';
import { hooksFor } from './hook';
import { readHookSettings } from './hook-settings';
import { guardOutcomeOf, outcomeOf } from './outcome';
import { grantOf, hookOf } from './repository-hooks';
import { namedIn } from './scripts';

const read = (...files) =>
  readHookSettings(
    files.map((file, index) => ({
      path: `f${index}`,
      text: typeof file === 'string' ? file : JSON.stringify(file),
    })),
  );

test('every command hook of the public sample settings loads', ({ skip }) => {
  if (!process.env.BERTH_SAMPLES_DIR) skip('BERTH_SAMPLES_DIR is not set');
  const folder = join(process.env.BERTH_SAMPLES_DIR, 'settings');
  const texts = readdirSync(folder)
    .filter((name) => name.endsWith('.json'))
    .map((name) => readFileSync(join(folder, name), 'utf8'));
  const { hooks, warnings } = read(...texts);
  expect(warnings).toEqual([expect.stringContaining('not run by Berth: WorktreeCreate hooks.')]);
  expect(hooks).toHaveLength(texts.join('').match(/"type": "command"/g).length - 1);
});

test.each([
  [{ hooks: { Stop: [hook('')] } }, '"command": It is empty'],
  [{ hooks: { Stop: [hook('a', { timeout: -1 })] } }, '"timeout": It must be more than 0'],
  [{ hooks: { Stop: [{ hooks: [{ type: 'command' }] }] } }, '"command": It is missing'],
  [{ hooks: { Stop: [{ hooks: ['a'] }] } }, 'left out. It must be an object'],
  [{ hooks: { Stop: [{ type: 'command', command: 'a' }] } }, '"hooks": It is missing'],
  [{ hooks: { Stop: [hook('a', { if: 'Bash' })] } }, 'this event has none'],
  [{ hooks: { PreToolUse: [hook('a', { if: 'Bash(' })] } }, 'cannot be parsed'],
  [{ hooks: { PreToolUse: [hook('a', { matcher: '(' })] } }, '"matcher": It must be a list of names'],
  [{ hooks: { Stop: [hook('a', { shell: 'powershell' })] } }, 'the shell "powershell"'],
  [{ hooks: [] }, 'should be an object'],
  [{ env: { PATH: '$PATH:/x' } }, 'not expanded'],
  [{ env: { 'A=B': 'c' } }, 'not a name'],
  [{ env: { A: 'b\0' } }, 'NUL'],
  ['{"hooks": {', 'damaged.* Line 1 is not valid JSON: a closing } is missing'],
])('%j is left out with a warning, and the other file loads', (file, warning) => {
  expect(
    read(file, '{"env": {"N": 1,}, /* ok */ "hooks": {"Stop": [{"hooks": [{"command": "b"}]}]}}'),
  ).toEqual({
    hooks: [expect.objectContaining({ command: 'b', source: 'f1', timeoutSeconds: 600 })],
    env: { N: '1' },
    warnings: [expect.stringMatching(new RegExp(`^f0: .*${warning}`))],
  });
});

test('a field that is null counts as not set', () => {
  const { hooks, warnings } = read({
    hooks: { Stop: [hook('a', { timeout: null, if: null, async: null })] },
  });
  expect([hooks, warnings]).toMatchObject([[{ command: 'a', timeoutSeconds: 600, background: false }], []]);
});

test('disableAllHooks switches off the hooks of both files', () => {
  expect(read({ hooks: { Stop: [hook('a')] } }, { disableAllHooks: true }).hooks).toEqual([]);
});

test.each([
  [{ matcher: '*' }, 'Read', {}, true],
  [{ matcher: 'Edit' }, 'MultiEdit', {}, false],
  [{ matcher: 'Write, Edit' }, 'Edit', {}, true],
  [{ matcher: 'Edit$' }, 'MultiEdit', {}, true],
  [{ matcher: 'mcp__docs__.*' }, 'mcp__docs__get', {}, true],
  [{ matcher: 'Task' }, 'Agent', {}, true],
  [{ if: 'Bash(git push *)' }, 'Bash', { command: 'A=1 git -C x push origin' }, true],
  [{ if: 'Bash(git push *)' }, 'Bash', { command: '$TOOL push' }, true],
  [{ if: 'Bash(git push *)' }, 'Bash', { command: 'git pull' }, false],
  [{ if: 'Edit(*.ts)' }, 'Write', { file_path: 'src/a.ts' }, true],
  [{ if: 'Edit(*.ts)' }, 'Write', { file_path: 'a.js' }, false],
  [{ if: 'Edit(*.ts)' }, 'Bash', { command: 'echo > a.ts' }, false],
])('whether a hook with %j runs, once, for %s %j: %s', (terms, tool, input, runs) => {
  const { hooks } = read({
    hooks: { PreToolUse: [hook('a', terms), hook('a', terms)], PostToolUse: [hook('b')] },
  });
  const occasion = { event: 'PreToolUse', subject: tool, call: { tool, input, cwd: '/workspace' } };
  expect(hooksFor(hooks, occasion)).toHaveLength(runs ? 1 : 0);
});

const ALLOW = '{"hookSpecificOutput": {"permissionDecision": "allow"}}';
const NO_SCRIPT = "python3: can't open file '/workspace/a.py': [Errno 2] No such file or directory";

test.each([
  ['PreToolUse', 0, 'chatter', 'noise', {}],
  ['UserPromptSubmit', 0, 'a fact\n', '', { context: 'a fact' }],
  ['PreToolUse', 2, ALLOW, 'No.', { decision: 'block', reason: 'No.' }],
  ['PreToolUse', 2, '{oops', 'No.', { decision: 'block', reason: 'No.' }],
  ['PreToolUse', 2, '', NO_SCRIPT, { failure: 'could not find its script', stderr: NO_SCRIPT }],
  ['PreToolUse', 1, '{"decision": "block", "reason": "No."}', '', { decision: 'block', reason: 'No.' }],
  ['PreToolUse', 1, '{}', 'crash', { failure: 'exited with code 1', stderr: 'crash' }],
  ['PreToolUse', 0, `\uFEFF${ALLOW}\r\n`, '', { decision: 'allow' }],
  ['PostToolUse', 0, ALLOW, '', {}],
  ['SessionStart', 2, 'a fact', 'No.', { failure: 'exited with code 2', stderr: 'No.' }],
  [
    'Stop',
    0,
    '{"continue": false, "systemMessage": "Hi"}',
    '',
    { halt: 'It gave no reason.', message: 'Hi' },
  ],
])('a %s hook that exits with %d and prints %j and %j means %j', (event, code, stdout, stderr, outcome) => {
  expect(outcomeOf(event, { code, stdout, stderr })).toEqual(outcome);
});

test('the strictest hook decides, and one hook’s allow does not cover another’s rewrite', () => {
  const [allow, ask, block] = ['allow', 'ask', 'block'].map((decision) => ({ hook: decision, decision }));
  expect(reviewOf([allow, block, ask]).opinion).toEqual({ outcome: 'deny', hook: 'block' });
  expect(reviewOf([ask, allow]).opinion.outcome).toBe('ask');
  expect(reviewOf([allow, { hook: 'other', input: { a: 1 } }])).toEqual({
    rewrite: { input: { a: 1 }, by: 'the hook `other`' },
  });
});

test.each([
  [{ failure: 'timed out after 1 s', stderr: '' }, 'ask'],
  [{ code: 126, stdout: '', stderr: 'Permission denied' }, 'ask'],
  [{ code: 127, stdout: '', stderr: '' }, 'ask'],
  [{ code: 2, stdout: '', stderr: NO_SCRIPT }, 'ask'],
  [{ code: 1, stdout: '', stderr: 'Error: Cannot find module' }, 'ask'],
  [{ code: 0, stdout: '{"decision": "blo', stderr: '' }, 'ask'],
  [{ code: 1, stdout: '', stderr: '' }, undefined],
  [{ code: 0, stdout: '', stderr: 'noise' }, undefined],
])('a guard that ends with %j decides %s', (exit, decision) => {
  expect(guardOutcomeOf('PreToolUse', exit).decision).toBe(decision);
});

test('a hook is read back whole from the text that a maintainer trusted', () => {
  const PreToolUse = [
    hook('a\nb "c"'),
    hook('a', { matcher: 'x", if "y', if: 'Bash(echo ", at most 1 s:\n")', timeout: 0.5, async: true }),
    hook('a b', { args: ['', 'c" "d\\'] }),
    hook('a', { args: [] }),
  ];
  const { hooks } = read({ hooks: { PreToolUse } });
  expect(hooks).toHaveLength(4);
  expect(hooks.map((one) => hookOf(grantOf(one), 'f0'))).toEqual(hooks);
});

test.each([
  [{ command: './guard' }, [['guard', true]]],
  [{ command: '"$CLAUDE_PROJECT_DIR"/bin/guard package.json' }, [['bin/guard', false]]],
  [{ command: 'cat | uv run "${CLAUDE_PROJECT_DIR}/a b.py" || exit 2' }, [['a b.py', false]]],
  [{ command: 'bash', args: ['.claude/hooks/guard'] }, [['.claude/hooks/guard', true]]],
  [{ command: '/usr/bin/env node ~/a.js $OTHER/b.js ../c.js' }, []],
])('the scripts that %j names are %j', (program, expected) => {
  expect(namedIn(program).map(({ path, relative }) => [path, relative])).toEqual(expected);
});
