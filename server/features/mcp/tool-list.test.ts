import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseMcpName } from '@/lib/protocol/mcp';
import { serverName, toolListOf } from './tool-list';

const listOf = (...tools) => toolListOf('s', tools);
const cleaned = (inputSchema) => listOf({ name: 't', inputSchema }).tools[0].input_schema;
const text = { type: 'string' };

test('any names become valid and unique, whatever their order, and still tell their server', () => {
  const name = fc.oneof(
    fc.string({ unit: 'binary', minLength: 1 }),
    fc.string({ unit: fc.constantFrom('a', '_', '.', 'x'.repeat(40)), minLength: 1, maxLength: 4 }),
  );
  const property = fc.property(name, fc.uniqueArray(name), (written, originals) => {
    const server = serverName(written);
    const tools = originals.map((original) => ({ name: original }));
    const list = toolListOf(server, tools);
    expect(list.tools).toHaveLength(originals.length);
    expect(toolListOf(server, tools.toReversed())).toEqual(list);
    for (const tool of list.tools) {
      expect(tool.name).toMatch(/^[\w-]{1,64}$/);
      expect(parseMcpName(tool.name).server).toBe(server);
    }
  });
  fc.assert(property, { seed: 4, numRuns: 200 });
});

test('a valid name is kept, also beside one that would become it', () => {
  expect(listOf({ name: 'a.b' }, { name: 'a_b' }, { name: 'c/d' }).tools.map(({ name }) => name)).toEqual([
    'mcp__s__a_b',
    expect.stringMatching(/^mcp__s__a_b-\w{6}$/),
    'mcp__s__c_d',
  ]);
});

test.each([
  [{ ...text, nullable: true, 'x-ui': 1 }, { type: ['string', 'null'] }],
  [{ type: 'int', required: true, minimum: 1, exclusiveMinimum: true }, { minimum: 1 }],
  [{ ...text, pattern: '(?P<x>a', enum: [] }, text],
  [{ items: [text] }, { prefixItems: [text] }],
  [{ $ref: 'https://a.example/schema', description: 'd' }, { description: 'd' }],
  [{ $ref: '#/$defs/missing' }, {}],
  [{ $ref: '#' }, { $ref: '#' }],
  [{ properties: { nullable: text, type: text } }, { properties: { nullable: text, type: text } }],
  [
    { default: null, const: false },
    { default: null, const: false },
  ],
  ['string', {}],
])('the parameter %j becomes %j', (written, clean) => {
  expect(cleaned({ $schema: 'draft-04', properties: { p: written } })).toEqual({
    type: 'object',
    properties: { p: clean },
  });
});

test('a union or reference at the root becomes one object', () => {
  const kind = (value) => ({ const: value });
  const $defs = {
    b: { properties: { kind: kind('b'), id: text }, required: ['kind', 'id'], $ref: '#/$defs/b' },
  };
  const schema = cleaned({
    $defs,
    oneOf: [{ properties: { kind: kind('a') }, required: ['kind'] }, { $ref: '#/$defs/b' }],
  });
  expect(schema).toEqual({
    $defs,
    type: 'object',
    properties: { kind: { anyOf: [kind('a'), kind('b')] }, id: text },
    required: ['kind'],
  });
});

const nested = (depth) => Array.from({ length: depth }).reduce((items) => ({ items }), {});

test.each([
  [{ name: 'odd', inputSchema: 'none' }, 'schema is not an object'],
  [{ name: 'odd', inputSchema: text }, 'input is not an object'],
  [{ name: 'odd', inputSchema: { properties: { 'a[]': text } } }, 'parameter name "a[]"'],
  [{ name: 'odd', inputSchema: nested(40) }, 'nests too deeply'],
  [{ name: 'odd', inputSchema: nested(50_000) }, 'is left out'],
  [{ name: 'odd', inputSchema: { description: 'x'.repeat(60_000) } }, 'over 50 kB'],
  [{ name: 'odd', execution: { taskSupport: 'required' } }, 'MCP task'],
  [{ name: 'good' }, 'same name'],
  [null, 'without a name'],
])('unusable tool %# is left out, and costs no other', (tool, cause) => {
  const { tools, skipped } = listOf({ name: 'good', description: 7 }, tool);
  expect(tools).toMatchObject([{ name: 'mcp__s__good', description: 'good' }]);
  expect(skipped).toEqual([expect.stringContaining(cause)]);
});
