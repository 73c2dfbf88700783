import { expect, test } from 'vitest';
import { readSettingsFile } from './settings-file';

const rules = {
  allow: ['Bash(curl http://localhost/*)', 'Edit(/docs/**)'],
  ask: ['Bash(git push:*)'],
  deny: ['Read(clés/**)', 'Bash(rm:*)'],
};
const clean = JSON.stringify({ permissions: rules, env: { A: 'b' } }, null, 2);
const TOOLS = ['Read', 'Edit', 'Write', 'Grep', 'Bash', 'WebFetch', 'WebSearch', 'Agent', 'Skill'];
const read = (content) => readSettingsFile(Buffer.from(content), TOOLS);
const utf16 = (text) => Buffer.from(text, 'utf16le');

test.each([
  ['nothing unusual', clean],
  ['a BOM', `\uFEFF${clean}`],
  ['CRLF', clean.replaceAll('\n', '\r\n')],
  ['UTF-16', utf16(`\uFEFF${clean}`)],
  ['big-endian UTF-16', utf16(`\uFEFF${clean}`).swap16()],
  ['UTF-16 without a BOM', utf16(clean)],
  ['Windows-1252', Buffer.from(clean, 'latin1')],
  ['comments', `// Ours\n${clean.replace('"deny": [', '"deny": [ /* "Edit", */ // "Read"')}`],
  ['trailing commas', clean.replace(/(["\]}])(\n *[\]}])/g, '$1,$2')],
])('a file with %s gives the same rules', (_, content) => {
  expect(read(content)).toEqual({ rules, warnings: [], damaged: false });
});

test.each(['', '// Nothing yet', '{}', '{"permissions": {"deny": null}}'])('%j holds no rules', (content) => {
  expect(read(content)).toEqual({ rules: { allow: [], ask: [], deny: [] }, warnings: [], damaged: false });
});

test('a bad rule is named with its line, and the others load', () => {
  expect(read('{"permissions": {"deny": [\n"Bash(rm",\n7, "Edit"], "allow": ["Read"]}}')).toEqual({
    rules: { allow: ['Read'], ask: [], deny: ['Edit'] },
    presumed: { ask: [], deny: ['Bash(rm)'] },
    warnings: [expect.stringMatching(/^Line 2: .*"Bash\(rm"/), expect.stringMatching(/^Line 3: 7 /)],
    damaged: false,
  });
});

test.each([
  [{ permissions: { deny: ['Read(.env'] } }, { deny: ['Read(.env)'] }],
  [{ permissions: { ask: ['WebFetch(https://example.com/a)'] } }, { ask: ['WebFetch(domain:example.com)'] }],
  [{ permissions: { deny: ['Read(a), Edit(b)'] } }, { ask: ['Read', 'Edit'] }],
  [{ deny: ['Bash(rm:*)', 'secrets'] }, { deny: ['Bash(rm:*)'] }],
  [{ disallowedTools: ['WebSearch'] }, { deny: ['WebSearch'] }],
])('a slip in %j does not lift the restriction', (settings, expected) => {
  expect(read(JSON.stringify(settings)).presumed).toEqual({ ask: [], deny: [], ...expected });
});

test('a key that appears twice loses neither value', () => {
  const twice = '{"permissions": {"deny": ["Read"], "deny": ["Edit"]}, "permissions": {"deny": "Bash"}}';
  expect(read(twice).rules.deny).toEqual(['Read', 'Edit', 'Bash']);
});

test.each([
  ['{"deny": ["Bash"]}', '"deny" is ignored'],
  ['{"Permissions": {"deny": ["Bash"]}}', '"deny" is ignored'],
  ['{"permissions": {"block": ["Bash"]}}', '"block" is ignored'],
  ['{"sandbox": {"filesystem": {"denyRead": [".env"]}}}', '"denyRead" is ignored'],
  ['{"permissions": {"deny": ["bash(rm:*)"]}}', 'Write Bash'],
  ['{"permissions": {"defaultMode": "bypassPermissions"}}', 'not one that a repository can set'],
])('%s warns', (content, warning) => {
  expect(read(content).warnings).toEqual([expect.stringContaining(warning)]);
});

test.each([
  ['a missing comma', clean.replace('"Read(clés/**)",', '"Read(clés/**)"')],
  ['a missing bracket', clean.replace('],', ',')],
  ['conflict markers', clean.replace('"deny": [', '"deny": [\n<<<<<<< HEAD\n=======\n>>>>>>> main')],
  ['a list around it', `[${clean}]`],
  ['endless nesting', clean.replace('"b"', '['.repeat(100_000))],
  ['over a megabyte', clean + ' '.repeat(1024 * 1024)],
])('a file with %s keeps its restrictions and grants nothing', (_, content) => {
  expect(read(content)).toMatchObject({ rules: { ...rules, allow: [] }, damaged: true });
});

test('wherever a file is cut off, it says that it is damaged', () => {
  for (let length = 1; length < clean.length; length++) {
    const { damaged, warnings } = read(clean.slice(0, length));
    expect([damaged, warnings[0]]).toEqual([true, expect.stringContaining('damaged')]);
  }
});
