import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { substitute } from './substitute';

const fill = (body: string, args: string, names = ['issue', 'branch']) =>
  substitute(body, { args, names, variables: { CLAUDE_SKILL_DIR: '/workspace/s' } });
const shown = (pieces) => pieces.map((piece) => (typeof piece === 'string' ? piece : 'a command')).join('');
const commandsIn = (body) => fill(body, '').flatMap((piece) => piece.command ?? []);

test.each([
  ['Fix $ARGUMENTS.', '12 "a b"', 'Fix 12 "a b".'],
  ['$0 $ARGUMENTS[1] $2', '12 "a b"', '12 a b $2'],
  ['$issue on [$branch]', '12', '12 on []'],
  ['\\$0 $HOME \\$HOME $0', "it's", "$0 $HOME \\$HOME it's"],
  ['${CLAUDE_SKILL_DIR}/x ${CLAUDE_OTHER}', 'a', '/workspace/s/x ${CLAUDE_OTHER}\n\nARGUMENTS: a'],
  ['No tokens', '', 'No tokens'],
  ['$ARGUMENTS', '$0 $& !`id`', '$0 $& !`id`'],
  ['Wow!`code`', '', 'Wow!`code`'],
])('%j with %j gives %j', (body, args, text) => {
  expect(shown(fill(body, args))).toBe(text);
});

test.each([
  ['It costs $1.50.', [], 'It costs $1.50.\n\nARGUMENTS: a b c d'],
  ['From $0.99 to $1, $2 or $3,000', [], 'From $0.99 to $1, $2 or $3,000\n\nARGUMENTS: a b c d'],
  ["Run awk '{print $2}' on $ARGUMENTS", [], "Run awk '{print $2}' on a b c d"],
  ['Move $0 to $1. It costs $1,50 or $3.', [], 'Move a to b. It costs $1,50 or $3.'],
  ['$ARGUMENTS[0] $1 $ARGUMENTS[3]', [], 'a b d'],
  ['Pay $1 $1.50, not $3', ['from', 'to'], 'Pay b $1.50, not $3'],
  [String.raw`\$1.50 \$3`, [], '$1.50 $3\n\nARGUMENTS: a b c d'],
])('amounts stay in %j, whose arguments are %j', (body, names, text) => {
  expect(shown(fill(body, 'a b c d', names))).toBe(text);
});

test.each([
  'Type `go !` to start `it`.',
  'Type `go\non !` to start `it`.',
  'Write `` !`date` `` for the date.',
  '<!--\n\n!`date`\n-->',
  '```markdown\n---\ndescription: An example\n---\n!`date`\n```',
  '1. ~~~sh\n   echo !`date`\n   ~~~',
  '````\n```!\ndate\n```\n````',
  '```!\ndate\n\nThe fence is never closed.',
])('%j is text', (body) => {
  expect(shown(fill(body, ''))).toBe(body);
});

test.each([
  'Type `go !` and see !`date`',
  '- A stray ` here\n- Now: !`date`',
  'An escaped \\` and !`date`',
  '<context>\n!`date`\n</context>',
  'Now:\n\n```\n!`date`\n```',
  '```sh\nls\n```\n    !`date`',
  '`<!--` !`date` `-->`',
])('%j holds one command', (body) => {
  expect(commandsIn(body)).toEqual(['date']);
});

test('commands are found inline and in fences', () => {
  expect(fill('A !`git log $0` B\n```!\nls\npwd\n```\nC', 'main')).toEqual([
    'A ',
    { command: 'git log main' },
    ' B\n',
    { command: 'ls\npwd' },
    '\nC',
  ]);
});

test.each(['$0', '"$0"', "'$0'", `"it's"'"'$0`, '$ARGUMENTS'])(
  'an argument stays text in the command %s',
  (use) => {
    const word = `a;b'c"d$(pwd)\`pwd\`\\*`;
    const [, piece] = fill(`!\`printf %s ${use}\``, word);
    const command = typeof piece === 'object' ? piece.command : '';
    expect(execFileSync('bash', ['-c', command]).toString().replace(`it's"`, '')).toBe(word);
  },
);
