import { expect, test } from 'vitest';
import { judge } from './judge';
import { weigh } from './opinion';
import { compileRules } from './rules/compile';

const rules = compileRules({ project: { allow: ['Bash(make)'], ask: ['Bash(mv:*)'], deny: ['Bash(rm:*)'] } });
const bash = (command) => ['Bash', { command }];
const write = (file_path) => ['Write', { file_path }];

test.each([
  ['allow', 'default', bash('touch a'), 'allow by the hook'],
  ['allow', 'dontAsk', write('a'), 'allow by the hook'],
  ['allow', 'sandbox', bash('touch a'), 'allow'],
  ['allow', 'default', bash('touch a; mv a b'), 'ask'],
  ['allow', 'dontAsk', bash('mv a b'), 'deny'],
  ['allow', 'bypassPermissions', bash('rm a'), 'deny'],
  ['allow', 'plan', write('a'), 'deny'],
  ['allow', 'default', write('.claude/hooks/guard.sh'), 'ask'],
  ['allow', 'sandbox', ['WebFetch', { url: 'https://example.com' }], 'ask'],
  ['ask', 'sandbox', bash('make'), 'ask by the hook'],
  ['ask', 'sandbox', bash('rm a'), 'deny'],
  ['ask', 'dontAsk', bash('make'), 'deny by the hook'],
  ['ask', 'bypassPermissions', bash('make'), 'allow'],
  ['deny', 'bypassPermissions', bash('make'), 'deny by the hook'],
  ['deny', 'default', bash('mv a b'), 'deny by the hook'],
])('a hook’s %s in the mode %s, of %j, comes to %s', (outcome, mode, [tool, input], expected) => {
  const call = { tool, input, cwd: '/workspace' };
  const policy = { mode, readOnly: false, offline: false };
  const { verdict, heeded } = weigh(judge(call, rules), policy, { outcome, hook: 'guard' });
  expect(verdict.outcome + (heeded ? ' by the hook' : '')).toBe(expected);
});

test.each([
  ['sandbox', 'ask'],
  ['dontAsk', 'deny'],
  ['bypassPermissions', 'deny'],
])('a hook that failed lets no call through in the mode %s', (mode, expected) => {
  const judgement = judge({ tool: 'Bash', input: { command: 'make' }, cwd: '/workspace' }, rules);
  const opinion = { outcome: 'ask', hook: 'guard', failure: 'timed out' };
  expect(weigh(judgement, { mode }, opinion).verdict.outcome).toBe(expected);
});
