import { expect, test } from 'vitest';
import { z } from 'zod';
import { sampleRequest } from './system-prompt';
import { fitTools } from './window';

const tool = (name, tokens) => ({ name, description: 'word'.repeat(tokens), input: z.object({}) });
const tools = [
  tool('Other', 10),
  tool('mcp__big__a', 9000),
  tool('mcp__big__b', 10),
  tool('mcp__tiny__a', 10),
];

test.each([
  [8192, ['Other', 'the MCP server big']],
  [24_000, []],
])('in %i tokens, an MCP server that fits stays, and one that does not goes whole', (window, leftOut) => {
  expect(fitTools(tools, window).leftOut).toEqual(leftOut);
});

test('a large window loses only the servers that would fill half of it', () => {
  expect(fitTools([...tools, tool('mcp__vast__a', 20_000)], 32_000).leftOut).toEqual(['the MCP server vast']);
});

test('a short spec keeps every required field of its tool', () => {
  const full = new Map(
    sampleRequest({ contextTokens: 200_000 }).tools.map((spec) => [spec.name, spec.input_schema]),
  );
  for (const { name, input_schema } of sampleRequest({ contextTokens: 8192 }).tools) {
    expect(Object.keys(input_schema.properties)).toEqual(
      expect.arrayContaining(full.get(name).required ?? []),
    );
    for (const field of Object.values(input_schema.properties)) expect(field.type).toBeDefined();
  }
});
