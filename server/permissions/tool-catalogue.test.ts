import { expect, test } from 'vitest';
import { z } from 'zod';
import { compileRule } from './rules/compile';
import { flawOf } from './rules/flaws';
import { ToolCatalogue } from './tool-catalogue';

const wordCount = {
  name: 'WordCount',
  input: z.object({ file: z.string() }),
  touches: ({ file }) => ({ reads: file }),
};

test('rules may name a tool once it is declared, and a typed call of it touches what the tool says', () => {
  const tools = new ToolCatalogue();
  const rule = compileRule('WordCount', 'deny', 'project');
  expect(flawOf(rule, tools.names)).toBe('It never fires: there is no tool named WordCount.');
  tools.add([wordCount]);
  expect(flawOf(rule, tools.names)).toBeUndefined();
  expect(tools.touchesOf('WordCount', { file: 'a.txt' })).toEqual({ reads: 'a.txt' });
  expect(tools.touchesOf('WordCount', {})).toBeUndefined();
});

test('two tools of one name are an error', () => {
  expect(() => new ToolCatalogue().add([wordCount, 'WordCount'])).toThrow('Two tools are named WordCount.');
});
