import { expect, test } from 'vitest';
import { z } from 'zod';
import { workspaceTools } from '@/server/session/basics';
import { todoWrite } from './conversation-tools';
import { sameTool } from './names';
import { read } from './read';
import { specOf, validateCall } from './validate';

const mcp = { name: 'mcp__docs__search', input: z.unknown(), inputSchema: { type: 'object', required: 7 } };
const tools = [read, ...workspaceTools, todoWrite, mcp];
const calling =
  (name, input = {}, among = tools) =>
  () =>
    validateCall({ name, input }, among);

test.each([
  ['TaskCreate', 'TodoWrite, which takes input like {"todos":[{"content":"...","status":"pending"}]}'],
  ['read_file', 'Read, which takes input like {"file_path":"..."}'],
  ['str_replace_editor', 'Edit'],
  ['run_tests', 'Bash'],
  ['list_dir', 'LS'],
  ['Grepp', 'Grep'],
  ['Writ', 'Write'],
  ['mcp__doc__search', 'mcp__docs__search'],
])('a call of %s is pointed to %s', (name, advice) => {
  expect(calling(name)).toThrow(`The nearest is ${advice}`);
});

test.each(['Teleport', 'Task', 'mcp__mail__write'])(
  'a call of %s, which is like none, gets the list',
  (name) => {
    expect(calling(name)).toThrow(`There is no tool named ${name}. The tools are: Read, `);
  },
);

test.each([
  ['Task', 'Agent'],
  ['todo_write', 'TodoWrite'],
  ['TodoWrite<|channel|>commentary', 'TodoWrite'],
  ['TaskCreate', undefined],
  ['mcp__a__bc', undefined],
])('%s is taken for %s', (name, meant) => {
  expect(sameTool(name, ['Agent', 'TodoWrite', 'mcp__a__b_c', 'mcp__ab__c'])).toBe(meant);
});

test.each([
  ['{"command": "ls', /Unterminated string.*\{"command":"\.\.\."\}/],
  ['["ls"]', /one object in braces.*\{"command":"\.\.\."\}/],
])('the input %s is answered with its fault and the right shape', (json, message) => {
  expect(calling('Bash', { invalid_json: json })).toThrow(message);
});

test('a schema is shown without lengths and patterns, which are still checked', () => {
  const tool = { name: 'Page', input: z.object({ pattern: z.string().max(3).regex(/^\d+$/) }) };
  expect(specOf(tool).input_schema.properties).toEqual({ pattern: { type: 'string' } });
  for (const pattern of ['1234', 'a']) expect(calling('Page', { pattern }, [tool])).toThrow('is invalid');
});
