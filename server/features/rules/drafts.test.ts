import { expect, test } from 'vitest';
import { NO_RULES } from '@/lib/protocol/permissions';
import { reviewDraft } from './drafts';

const TOOLS = ['Read', 'Edit', 'Write', 'Grep', 'Bash', 'WebFetch', 'WebSearch', 'Agent', 'Skill'];
const review = (draft, organisation = {}) =>
  reviewDraft(
    { ...NO_RULES, ...draft },
    'project',
    { organisation: { ...NO_RULES, ...organisation } },
    TOOLS,
  );

test.each([
  ['Bash(git:*)', 'Bash(git push *)', true],
  ['Bash(git push:*)', 'Bash(git:*)', false],
  ['Bash(npm test)', 'Bash(npm test:*)', false],
  ['Bash(ls *)', 'Bash(ls*)', false],
  ['Bash', 'Bash(ls)', true],
  ['Read(src/**)', 'Edit(src/a/*.ts)', true],
  ['Edit(src/**)', 'Read(src/a.ts)', false],
  ['Edit(*.ts)', 'Edit(src/*.test.ts)', true],
  ['Edit(/src/*.ts)', 'Edit(/src/**)', false],
  ['Edit(/src/?)', 'Edit(/src/*)', false],
  ['Edit', 'Write', true],
  ['WebFetch(domain:*.example.com)', 'WebFetch(domain:*.a.example.com)', true],
  ['WebFetch(domain:*.example.com)', 'WebFetch(domain:example.com)', false],
  ['WebFetch(domain:*.com)', 'WebFetch(domain:*)', false],
  ['mcp__docs', 'mcp__docs__search', true],
  ['mcp__docs__search', 'mcp__docs', false],
])('that deny %s shadows allow %s is %s', (deny, allow, shadows) => {
  const expected = shadows ? [expect.stringContaining(`organisation's deny rule ${deny}`)] : [];
  expect(review({ allow: [allow] }, { deny: [deny] }).map(({ message }) => message)).toEqual(expected);
});

test.each([
  ['deny', 'Shell(rm:*)', 'no tool named Shell'],
  ['deny', 'Read(/workspace/.env)', '//workspace/.env'],
  ['deny', 'Read(*.{pem,key})', 'Braces'],
  ['deny', 'Read(secrets\\keys)', 'backslash'],
  ['deny', 'Bash(git  push:*)', 'spaces'],
  ['deny', 'Bash(git\u00a0push:*)', 'U+00A0'],
  ['deny', 'Bash(git:* push)', 'only at the end'],
  ['deny', 'Bash(command:rm *)', 'leave out "command:"'],
  ['deny', 'WebSearch(secrets)', 'WebSearch alone'],
  ['allow', 'Write(src/**)', 'Edit(src/**)'],
  ['allow', 'mcp__*', 'must name'],
  ['allow', 'Bash(npm ci && npm test)', 'each command'],
  ['allow', 'Bash(sudo apt:*)', 'runs other commands'],
  ['allow', 'Edit(.git/**)', 'decide what commands run'],
])('%s %s gets a warning', (list, rule, words) => {
  expect(review({ [list]: [rule] })).toEqual([
    { list, index: 0, level: 'warning', message: expect.stringContaining(words) },
  ]);
});

test('rules that work get no note', () => {
  const deny = [
    'Bash(curl * | sh)',
    'Bash(run_in_background:true)',
    'Bash(*HUSKY=0*)',
    'Task(Explore)',
    'mcp__x__*',
  ];
  const allow = [
    'Bash(CI=1 npm test:*)',
    'Bash(* --version)',
    'Bash(find:*)',
    'Skill(fix *)',
    'mcp__y__get_*',
  ];
  expect(review({ deny, allow, ask: ['Write(vendor/**)'] })).toEqual([]);
});

test('a draft is checked against itself, past a rule that cannot be parsed', () => {
  expect(review({ ask: ['Bash(', 'Bash(git:*)', 'Bash(git *)'], allow: ['Bash(git log)'] })).toMatchObject([
    { list: 'ask', index: 0, level: 'error' },
    { list: 'ask', index: 2, message: 'It repeats Bash(git:*).' },
    { list: 'allow', index: 0, message: expect.stringContaining("project's ask rule Bash(git:*)") },
  ]);
});
