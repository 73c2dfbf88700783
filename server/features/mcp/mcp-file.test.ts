import { expect, test } from 'vitest';
import { faultOf } from './definition';
import { readMcpFile } from './mcp-file';
import { expand } from './variables';

const read = (text, encoding = 'utf8') => readMcpFile(Buffer.from(text, encoding));
const withServer = (entry) => read(JSON.stringify({ mcpServers: { one: entry, good: { command: 'x' } } }));

const TYPED = `{
  // Ours
  "mcpServers": {
    "café.db": { "command": "npx", "args": ["-y", 8080], "env": { "DEBUG": true }, },
    "docs": { "type": "streamable-http", "url": "https://docs.example/mcp", "headers": { "A": "é" }, "timeout": "500" },
    "off": { "command": "x", "disabled": true }
  }
}`;

test.each([
  ['plain', TYPED, 'utf8'],
  ['with a BOM and CRLF', `\uFEFF${TYPED.replaceAll('\n', '\r\n')}`, 'utf8'],
  ['as UTF-16', `\uFEFF${TYPED}`, 'utf16le'],
  ['as Windows-1252', TYPED, 'latin1'],
])('a file saved %s gives the same servers', (_how, text, encoding) => {
  expect(read(text, encoding)).toEqual({
    warnings: [],
    entries: [
      {
        name: 'caf_db',
        launch: { type: 'stdio', command: 'npx', args: ['-y', '8080'] },
        values: { DEBUG: 'true' },
      },
      {
        name: 'docs',
        launch: { type: 'http', url: 'https://docs.example/mcp' },
        values: { A: 'é' },
        timeoutMs: 500,
      },
    ],
  });
});

test.each(['', '{}', '{ "mcpServers": null }'])('the empty file %j is no fault', (text) => {
  expect(read(text)).toEqual({ entries: [], warnings: [] });
});

test.each([
  ['{\n"mcpServers": {\n"a": { "command" "x" } } }', 'Line 3 is not valid JSON: a colon is missing'],
  ['[]', 'not a JSON object'],
  ['{ "servers": {} }', 'Servers go under "mcpServers"'],
  ['{ "mcpServers": [] }', 'must be an object'],
  ['['.repeat(200_000), 'nests too deeply'],
  [' '.repeat(2 ** 20 + 1), 'over 1 MB'],
])('unusable file %# is named, with the cause', (text, cause) => {
  const { entries, warnings } = read(text);
  expect(entries).toEqual([]);
  expect(warnings).toEqual([expect.stringMatching(/^\.mcp\.json: /)]);
  expect(warnings[0]).toContain(cause);
});

test.each([
  [{}, 'no "command"'],
  [{ url: 'https://a.example' }, 'needs "type"'],
  [{ type: 'ws', url: 'wss://a.example' }, '"ws" is not one of'],
  [{ type: 'http' }, 'no "url"'],
  [{ command: 'x', args: '-y' }, '"args": It must be a list'],
  [{ command: 'x', timeout: 5 }, '"timeout": It must be at least 100'],
  ['npx server', 'left out. It must be an object'],
  [{ command: 'x', env: { A: {} } }, '"env.A": It must be text'],
  [{ command: 'x\0' }, 'NUL'],
])('the entry %j costs no other', (entry, cause) => {
  const { entries, warnings } = withServer(entry);
  expect(entries.map(({ name }) => name)).toEqual(['good']);
  expect(warnings).toEqual([expect.stringContaining('"one" is left out')]);
  expect(warnings[0]).toContain(cause);
});

test('two servers cannot share a prefix', () => {
  const { entries, warnings } = read('{"mcpServers":{"a.b":{"command":"x"},"a__b":{"command":"y"}}}');
  expect(entries).toMatchObject([{ name: 'a_b', launch: { command: 'x' } }]);
  expect(warnings[0]).toContain('mcp__a_b');
});

test("variables are filled once, and never from the server's environment", () => {
  const [written] = withServer({
    command: '${A}',
    args: ['${B:-b}', '${PATH}', '$A'],
    env: { C: '${A:-no}' },
  }).entries;
  const { entry, unset } = expand(written, new Map([['A', '$& ${B}']]));
  expect(entry.launch).toMatchObject({ command: '$& ${B}', args: ['b', '${PATH}', '$A'] });
  expect(entry.values).toEqual({ C: '$& ${B}' });
  expect(unset).toEqual(['${PATH}']);
});

test.each([
  ['file:///etc/passwd', {}, 'http://'],
  ['${BASE}/mcp', {}, 'http://'],
  ['https://me:pass@a.example', {}, 'login'],
  ['https://a.example', { A: 'b\r\nHost: c' }, '"A" is not a valid header'],
  ['https://a.example', { 'A b': 'c' }, '"A b" is not a valid header'],
])('the address %s with the headers %j is refused', (url, values, cause) => {
  expect(faultOf({ launch: { type: 'http', url }, values })).toContain(cause);
});
