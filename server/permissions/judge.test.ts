import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import cases from '@/e2e/cases/rules.json';
import { judge, readDenied } from './judge';
import { compileRules } from './rules/compile';

const compile = (rules) => compileRules({ project: { allow: [], ask: [], deny: [], ...rules } });
const decide = (rules, tool, input, links) =>
  judge({ tool, input, cwd: '/workspace', links }, compile(rules)).decision;
const shell = (rules, command) => decide(rules, 'Bash', { command });

test.each(cases)('$id: $why', ({ rules, tool, input, expect: expected }) => {
  expect(decide(rules, tool, input)).toBe(expected);
});

describe('with every command allowed but git push', () => {
  const rules = { allow: ['Bash', 'Edit'], deny: ['Bash(git push:*)'] };

  test.each([
    '/usr/bin/git push',
    'git -C sub -c a=b --no-pager push',
    `g"i"t $'pu\\x73h'`,
    '\\git   push',
    'git \\\n push',
    'env -iu HOME A=1 timeout -s KILL 5 nice -n 3 git push',
    'sudo -u me git push',
    'echo x | xargs -n 1 git push',
    'find . -name x -exec git push {} \\;',
    'bash -lc "git push"',
    'bash -o pipefail -c "git push"',
    'sh <<EOF\ngit push\nEOF',
    'bash <<< "git push"',
    'eval git push',
    'trap "git push" EXIT',
    'flock lock -c "git push"',
    'f() { git push; }',
    'cat <<EOF\n`git push`\nEOF',
    'echo ${x:-$(git push)}',
    'x=$(git push)',
    'export x=$(git push)',
    'echo $(( $(git push) ))',
    'git push; echo "unclosed',
  ])('%j is denied', (command) => expect(shell(rules, command)).toBe('deny'));

  test.each([
    '$GIT push',
    'git $(echo push)',
    'git pu{s,}h',
    '{git,push}',
    'gi? push',
    'echo push | xargs git',
    'echo push | xargs -I% git %',
    'echo "git push" | sh',
    'bash -c "$COMMAND"',
    'source <(echo git push)',
    'env -S "git push"',
    'git -c alias.up=push up',
    `x='a[$(git push)]'; echo $((x))`,
    'echo "unclosed',
  ])('%j asks, since it cannot be resolved', (command) => expect(shell(rules, command)).toBe('ask'));

  test.each([
    'git pushover',
    'echo git push',
    'timeout 5 echo git push',
    'git commit -m "git push" $FLAGS',
    'ls $HOME *.ts',
    'command -v git push',
    '[ -f x ] && echo $((1 + n))',
    "cat <<'EOF'\n$(git push)\nEOF",
    'bash scripts/build.sh',
  ])('%j is allowed', (command) => expect(shell(rules, command)).toBe('allow'));

  const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
  const prefix = fc.constantFrom(
    'A=1 ',
    'env B=2 ',
    'timeout 5 ',
    'nohup ',
    'command ',
    'exec ',
    'xargs ',
    'sudo ',
  );
  const surround = fc.constantFrom(
    ...['&&', '||', ';', '|', '|&', '&', '\n'].flatMap((join) => [
      (it) => `ls ${join} ${it}`,
      (it) => `${it} ${join} ls`,
    ]),
    (it) => `( ${it} )`,
    (it) => `{ ${it}; } > out`,
    (it) => `echo $( ${it} )`,
    (it) => `echo "a $( ${it} ) b"`,
    (it) => `echo \`${it.replace(/[\\`$]/g, '\\$&')}\``,
    (it) => `diff <( ${it} ) x`,
    (it) => `x=$( ${it} ) ls`,
    (it) => `echo \${x:-$( ${it} )}`,
    (it) => `cat <<< "$( ${it} )"`,
    (it) => `if ${it}; then ls; fi`,
    (it) => `for x in a; do ${it}; done`,
    (it) => `while ls; do ${it}; done`,
    (it) => `case x in x) ${it};; esac`,
    (it) => `[[ -n $( ${it} ) ]]`,
    // After a pipe `time` is no keyword, and the line would not parse.
    (it) => `{ time { ${it}; }; }`,
    (it) => `bash -c ${quote(it)}`,
    (it) => `eval ${quote(it)}`,
  );

  test('no chain, pipe, subshell or substitution hides it', () => {
    const wrapped = fc.property(
      fc.array(prefix, { maxLength: 3 }),
      fc.array(surround, { maxLength: 5 }),
      (before, around) => {
        const ordered = before.toSorted((a, b) => Number(b === 'A=1 ') - Number(a === 'A=1 '));
        const wrap = (command) => around.reduce((it, add) => add(it), ordered.join('') + command);
        expect(shell(rules, wrap('git push origin'))).toBe('deny');
        expect(shell(rules, wrap('git status'))).toBe('allow');
      },
    );
    fc.assert(wrapped, { seed: 20261225, numRuns: 1000 });
  });

  test('any text at all gets a decision', () => {
    const piece = fc.constantFrom(
      ...'$ ( ) { } ` " \' \\ ; | & < > [ ] ~ * = - git bash -c cd env xargs'.split(' '),
      ' ',
      '\n',
    );
    const decided = fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => {
      expect(['allow', 'ask', 'deny', 'none']).toContain(shell(rules, pieces.join('')));
    });
    fc.assert(decided, { seed: 20261225, numRuns: 1000 });
    expect(shell(rules, `${'$('.repeat(20_000)}ls${')'.repeat(20_000)}`)).toBe('ask');
  });
});

test.each([
  ['CI=1 timeout 60 npm test', 'allow'],
  ['bash -c "npm test && npm test"', 'allow'],
  ["'npm' test", 'allow'],
  ['npm test > /dev/null 2>&1', 'allow'],
  ['NODE_OPTIONS=--require=x npm test', 'none'],
  ['PATH=. ; npm test', 'none'],
  ['BASH_ENV=x bash -c "npm test"', 'none'],
  ['env npm test', 'none'],
  ['./npm test', 'none'],
  ['npm testing', 'none'],
  ['npm test >& out', 'none'],
  ['npm test "unclosed', 'none'],
  ['find . -name x', 'allow'],
  ['find . -delete', 'none'],
  ['find . -exec npm test \\;', 'none'],
])('allow rules for npm test and find judge %j as %s', (command, expected) => {
  expect(shell({ allow: ['Bash(npm test:*)', 'Bash(find:*)'] }, command)).toBe(expected);
});

test.each([
  ['Bash(*HUSKY=0*)', 'HUSKY=0 git commit'],
  ['Bash(curl * | sh)', 'curl x | sh'],
  ['Bash(git push --force :*)', 'git push --force origin'],
  ['Bash(pnpm knip:prod:*)', 'pnpm knip:prod --fix'],
  ['Bash(* --version)', 'node --version'],
])('the deny rule %s fits %j', (rule, command) => {
  expect(shell({ deny: [rule] }, command)).toBe('deny');
});

test.each([
  ['head -n 5 .env', 'deny'],
  ['cd private && cat plan.txt', 'deny'],
  ['grep -A 3 key sub/.env', 'deny'],
  ['sed -n 1p ./a/../.env', 'deny'],
  ['wc -l < .env', 'deny'],
  ['cp .env /tmp/x', 'deny'],
  ['cat private/*', 'deny'],
  ['echo x | tee .env', 'deny'],
  ['cat .en?', 'ask'],
  ['cat "$FILE"', 'ask'],
  ['cd "$DIR" && cat plan.txt', 'ask'],
  ['cat src/*.ts', 'allow'],
  ['grep .env notes.txt', 'allow'],
  ['diff <(ls a) <(ls b)', 'allow'],
])('Read denies judge %j as %s', (command, expected) => {
  expect(shell({ allow: ['Bash'], deny: ['Read(.env)', 'Read(/private/**)'] }, command)).toBe(expected);
});

test.each([
  ['deny', 'src/**', 'a/src/x', 'deny'],
  ['allow', 'src/**', 'a/src/x', 'none'],
  ['deny', '/src/**', 'a/src/x', 'none'],
  ['deny', 'a/b/**', 'x/a/b/c', 'none'],
  ['allow', 'src/*.js', 'src/a/b.js', 'none'],
  ['allow', '*.md', 'docs/a.md', 'allow'],
  ['deny', 'secrets', 'a/secrets/key', 'deny'],
  ['deny', 'key[0-9].p?m', 'key4.pem', 'deny'],
  ['allow', 'app/[id]/**', 'app/[id]/page.tsx', 'allow'],
  ['deny', '~/.ssh/**', '/home/berth/.ssh/id', 'deny'],
  ['allow', 'src/**', 'src/../other', 'none'],
  ['allow', '**', '.git/config', 'none'],
])('%s Edit(%s) judges %s as %s', (list, pattern, path, expected) => {
  expect(decide({ [list]: [`Edit(${pattern})`] }, 'Write', { file_path: path })).toBe(expected);
});

test.each([
  ['cp key vault', 'deny'],
  ['mv /tmp/key vault', 'deny'],
  ['cp -t vault key', 'deny'],
  ['cp -rt vault other key', 'deny'],
  ['cp key -tvault', 'deny'],
  ['mv --target-directory=vault key', 'deny'],
  ['cp --target-directory vault -- key', 'deny'],
  ['cp -t "$DIR" key', 'ask'],
  ['cp other vault', 'none'],
  ['cp -t elsewhere vault/key', 'none'],
  ['cp -T key vault', 'none'],
])('a deny of Edit(/vault/key) judges %j as %s', (command, expected) => {
  expect(shell({ deny: ['Edit(/vault/key)'] }, command)).toBe(expected);
});

test('a deny needs the link or its target to fit, and an allow needs both', () => {
  const links = { '/workspace/docs/link': '/workspace/private/key' };
  expect(decide({ deny: ['Read(private/**)'] }, 'Read', { file_path: 'docs/link' }, links)).toBe('deny');
  expect(decide({ allow: ['Edit(docs/**)'] }, 'Edit', { file_path: 'docs/link' }, links)).toBe('none');
  expect(
    decide({ allow: ['Edit(docs/**)', 'Edit(private/**)'] }, 'Edit', { file_path: 'docs/link' }, links),
  ).toBe('allow');
  expect(readDenied(compile({ deny: ['Read(private/**)'] }))).toHaveLength(1);
  expect(readDenied(compile({ deny: ['Edit(private/**)'] }))).toEqual([]);
});

test.each([
  ['allow', 'WebFetch(domain:Example.com)', 'WebFetch', { url: 'https://EXAMPLE.com./x' }, 'allow'],
  ['allow', 'WebFetch(domain:example.com)', 'WebFetch', { url: 'https://example.com@other.test' }, 'none'],
  ['allow', 'WebFetch(domain:*.example.com)', 'WebFetch', { url: 'https://a.b.example.com' }, 'allow'],
  ['allow', 'WebFetch(domain:*.example.com)', 'WebFetch', { url: 'https://example.com' }, 'none'],
  ['allow', 'WebFetch(domain:example.*)', 'WebFetch', { url: 'https://example.other.test' }, 'none'],
  ['deny', 'WebFetch(domain:bücher.example)', 'WebFetch', { url: 'https://xn--bcher-kva.example' }, 'deny'],
  ['allow', 'mcp__docs', 'mcp__docs__search', {}, 'allow'],
  ['allow', 'mcp__docs', 'mcp__docs2__search', {}, 'none'],
  ['allow', 'mcp__docs__get_*', 'mcp__docs__get_page', {}, 'allow'],
  ['allow', 'mcp__*', 'mcp__docs__search', {}, 'none'],
  ['allow', '*', 'Read', { file_path: 'a' }, 'none'],
  ['ask', '*', 'Read', { file_path: 'a' }, 'ask'],
  ['deny', 'Task(Explore)', 'Agent', { subagent_type: 'Explore' }, 'deny'],
  ['allow', 'Skill(fix *)', 'Skill', { skill: 'fix', args: 'all' }, 'allow'],
  ['deny', 'Bash(run_in_background:true)', 'Bash', { command: 'ls', run_in_background: true }, 'deny'],
  ['deny', 'Write(vendor/**)', 'Edit', { file_path: 'vendor/a' }, 'deny'],
  ['allow', 'Write(src/**)', 'Write', { file_path: 'src/a' }, 'none'],
  ['deny', 'Read(private/**)', 'Glob', { pattern: 'private/*.txt' }, 'deny'],
  ['deny', 'Bash(timeout:*)', 'Bash', { command: 'ls', timeout: 5000 }, 'none'],
  ['deny', 'Edit(/package.json)', 'Bash', { command: 'cp /tmp/package.json .' }, 'deny'],
  ['deny', 'Edit(/a/key)', 'Bash', { command: 'mv key other a' }, 'deny'],
  ['deny', 'Edit(*.lock)', 'Bash', { command: 'cp -T yarn.lock copy' }, 'none'],
  ['deny', 'Edit(*.lock)', 'Bash', { command: 'cp yarn.lock file-or-folder' }, 'ask'],
  ['deny', 'Edit', 'Bash', { command: 'ls > out' }, 'deny'],
])('%s %s judges %s %j as %s', (list, rule, tool, input, expected) => {
  expect(decide({ [list]: [rule] }, tool, input)).toBe(expected);
});

test('deny beats ask beats allow whatever their layers, and the rule is named with its layer', () => {
  const rules = compileRules({
    organisation: { allow: ['Bash'], ask: ['Bash(git:*)'], deny: [] },
    project: { allow: [], ask: ['Bash(git tag:*)'], deny: [], maintainerOnly: ['Bash(git tag:*)'] },
    session: { allow: [], ask: [], deny: ['Bash(git push:*)'] },
  });
  const ruleFor = (command) => judge({ tool: 'Bash', input: { command }, cwd: '/workspace' }, rules).rule;
  expect(ruleFor('git push')).toMatchObject({ text: 'Bash(git push:*)', layer: 'session', list: 'deny' });
  expect(ruleFor('git log; git tag v1')).toMatchObject({ layer: 'project', maintainerOnly: true });
  expect(ruleFor('git $ACTION v1')).toMatchObject({ maintainerOnly: true });
});

test.each([
  '',
  'Bash(',
  'Bash()',
  'Bash(ls) x',
  'Bash(rm:*), Bash(mv:*)',
  'run tests',
  'WebFetch(https://example.com)',
])('the rule %j is refused by name', (rule) =>
  expect(() => compile({ deny: [rule] })).toThrow(JSON.stringify(rule)),
);

test.each([
  ['Edit(/config/keys/prod.pem)', 'rm -rf config', 'deny'],
  ['Edit(config/prod.pem)', 'cd config && rm --recursive .', 'deny'],
  ['Read(/config/*.pem)', 'mv config elsewhere', 'deny'],
  ['Edit(/src/**/*.gen.ts)', 'rm -fR ./src/', 'deny'],
  ['Read(.env)', 'rm -r /workspace', 'deny'],
  ['Edit(/packages/*/key)', 'rm -r packages/app', 'ask'],
  ['Edit(/config/key)', 'rm -r con*', 'ask'],
  ['Edit(/config/key)', 'rm -r config/cache configs', 'none'],
  ['Edit(/config/key)', 'rm -f config', 'none'],
  ['Edit(/config/key)', 'mv notes.txt config/', 'none'],
  ['Read(.env)', 'rm -rf node_modules', 'none'],
])(
  'a folder that is taken away whole meets the rules for what is in it: %s, %s',
  (rule, command, expected) => {
    expect(shell({ deny: [rule] }, command)).toBe(expected);
  },
);
