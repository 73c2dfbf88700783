import { expect, test } from 'vitest';
import { toolsOf } from './contribution';
import { byStage, contributionOf, extensionsFor } from './extension';

const giving = (...names) => ({ tools: () => names.map((name) => ({ name })) });

test('extensions take their turns by stage and then by name, however they are listed', () => {
  const ordered = [
    { name: 'z', stage: 'hold' },
    { name: 'b', stage: 'tools' },
    { name: 'c', stage: 'tools' },
    { name: 'a', stage: 'secrets' },
  ];
  expect(byStage(ordered)).toEqual(ordered);
  expect(byStage(ordered.toReversed())).toEqual(ordered);
});

test('two extensions of one name are an error', () => {
  const twins = ['hold', 'tools'].map((stage) => ({ name: 'web', stage }));
  expect(() => byStage(twins)).toThrow('Two extensions are named web.');
});

test('an extension that needs trust stays out of an untrusted session', () => {
  const all = [{ name: 'web' }, { name: 'variables', needsTrust: true }];
  expect(extensionsFor({ trusted: true }, all)).toEqual(all);
  expect(extensionsFor({ trusted: false }, all)).toEqual([{ name: 'web' }]);
});

test("a tool that its extension does not declare is an error, unless it is an MCP server's", async () => {
  const given = (...names) =>
    contributionOf({ name: 'web', tools: ['WebFetch'], contribute: () => giving(...names) }, {}).tools();
  expect(await given('WebFetch', 'mcp__docs__find')).toHaveLength(2);
  await expect(given('WebSearch')).rejects.toThrow('The extension web must declare WebSearch in its tools.');
});

test('two tools of one name are an error, and so are two replacements of one tool', async () => {
  await expect(toolsOf([giving('Read', 'Bash'), giving('Bash')])).rejects.toThrow(
    'Two tools are named Bash.',
  );
  const replacing = { replacements: [{ name: 'Bash' }] };
  await expect(toolsOf([giving('Bash'), replacing, replacing])).rejects.toThrow('Two tools are named Bash.');
});

test("a replacement takes its tool's place, and gives no tool that the agent lacks", async () => {
  const replacements = ['Bash', 'Edit'].map((name) => ({ name, isReplacement: true }));
  expect(await toolsOf([{ replacements }, giving('Bash', 'Read')])).toEqual([
    replacements[0],
    { name: 'Read' },
  ]);
});
