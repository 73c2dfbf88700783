import { expect, test } from 'vitest';
import { readDefinitions } from './definitions';

function read(...fields: string[]) {
  const files = fields.map((text, index) => ({
    path: `.claude/agents/file${index}.md`,
    text: `---\n${text}\n---\nThe body.`,
  }));
  const { types, warnings } = readDefinitions({ files, warnings: [] });
  return { types, own: types.slice(3), warnings };
}

test.each([
  ['color: red', { name: 'file0', tools: undefined, deny: [], modelSize: undefined, maxSteps: 100 }],
  ['name: Code Reviewer', { name: 'Code-Reviewer' }],
  ['tools: [Read, mcp__docs]', { tools: ['Read', 'mcp__docs'] }],
  ['tools: []', { tools: [] }],
  ['disallowed-tools:\n  - Write\n  - Bash(git push *)', { deny: ['Write', 'Bash(git push *)'] }],
  ['model: claude-haiku-5-5', { modelSize: 'small' }],
  ['model: opus', { modelSize: 'main' }],
  ['permissionMode: plan', { readOnly: true }],
  ['maxTurns: 7', { maxSteps: 7 }],
])('%j is read without a warning', (fields, type) => {
  expect(read(`description: Helps\n${fields}`)).toMatchObject({ own: [type], warnings: [] });
});

test.each([
  ['maxTurns: 5000', 'from 1 to 100', { maxSteps: 100 }],
  ['maxTurns: many', 'from 1 to 100', { maxSteps: 100 }],
  ['tools: Bash(git diff:*)', 'gives all of Bash', { tools: ['Bash'] }],
  ['permissionMode: acceptEdits\nhooks:\n  Stop: []', 'ignores permissionMode: acceptEdits, hooks', {}],
])('%j loads with a warning', (fields, warning, type) => {
  expect(read(`description: Helps\n${fields}`)).toMatchObject({
    own: [type],
    warnings: [expect.stringContaining(warning)],
  });
});

test.each([
  ['name: silent', 'no description'],
  ['description: Helps\nname: a:b', 'its name'],
  ['description: Helps\ndisallowedTools: Bash(rm', 'cannot be parsed'],
])('%j is not loaded', (fields, cause) => {
  expect(read(fields)).toMatchObject({
    own: [],
    warnings: [expect.stringMatching(new RegExp(`file0.md was not loaded: .*${cause}`))],
  });
});

test('a file may replace Explore, which keeps its name and stays read-only, and a second file may not', () => {
  const { types, own, warnings } = read(
    'name: explore\ndescription: First',
    'name: Explore\ndescription: Second',
  );
  expect(types[1]).toMatchObject({ name: 'Explore', purpose: 'First', readOnly: true });
  expect(own).toEqual([]);
  expect(warnings).toEqual([expect.stringContaining('file1.md: an earlier file defines Explore')]);
});
