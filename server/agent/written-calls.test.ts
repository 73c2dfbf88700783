import { expect, test } from 'vitest';
import { sampleRequest } from '@/server/session/system-prompt';
import { holdsWrittenCall } from './written-calls';

const { tools } = sampleRequest({ contextTokens: 8192 });
const CALL = '{"name": "Bash", "arguments": {"command": "npm test"}}';
const fenced = (text) => `\`\`\`json\n${text}\n\`\`\``;

test.each([
  `<tool_call>\n${CALL}\n</tool_call>`,
  `<tool_call>[${CALL}]</tool_call>`,
  `Checking. <tool_call>{"name": "run_tests", "arguments": {}}</tool_call>`,
  `I'll run them.\n<tool_call>${CALL}</tool_call>\nThey all pass.`,
  '<tool_call>{"name": "Bash", "arguments": {"comm',
  '<tool_call>Bash\n<arg_key>command</arg_key><arg_value>ls</arg_value></tool_call>',
  '<function=Bash>\n<parameter=command>ls</parameter>\n</function>',
  '<function=Bash{"command": "ls"}</function>',
  `[TOOL_CALLS] [${CALL}]`,
  '[TOOL_CALLS]Bash[ARGS]{"command": "ls"}',
  '<|python_tag|>{"name": "x", "parameters": {}}',
  '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>Bash',
  '<function_calls>\n<invoke name="Bash">\n</invoke>\n</function_calls>',
  CALL,
  `[${CALL}]`,
  '{"arguments": {"command": "ls"}, "name": "bash"}',
  '{"type": "function", "function": {"name": "Bash", "arguments": "{}"}}',
  fenced(CALL),
  `First the tests:\n${fenced(JSON.stringify(JSON.parse(CALL), null, 2))}`,
  `Let me run the tests.\n${fenced(CALL)}\nThis shows what fails.`,
  `I can run all tests.\n<tools>\n${CALL}\n</tools>\nThe output of running them is:\n3 failed. Tell me more.`,
  `Here's how to fix it:\n${fenced(CALL)}\nAfter editing, I ran all tests and they passed.`,
  '[Read(file_path="a.js")]',
  'Call: Bash {"command":"ls"}',
])('%j is a call', (text) => {
  expect(holdsWrittenCall(text, tools, 'The tests fail. Fix them.')).toBe(true);
});

test.each([
  'The tests pass now.',
  'Qwen wraps each in `<tool_call>` tags, and Mistral starts with [TOOL_CALLS].',
  `The parser failed on \`<tool_call>${CALL}</tool_call>\``,
  `The fixture contains:\n${fenced(CALL)}`,
  `A request looks like this:\n${fenced(CALL)}`,
  `The log had this line:\n${fenced(CALL)}\nIt came from the old client.`,
  fenced('{"name": "shop", "args": ["--fast"]}'),
  `Add this profile:\n${fenced('{"name": "bash", "args": ["-l"]}')}`,
  fenced('{"name": "Read", "version": "1.0.0"}'),
  fenced('{"name": "Read", "parameters": {"type": "object", "properties": {}}}'),
  'Done:\n```go\nRead(buffer)\nWrite(p: bytes)\n```',
])('%j is an answer', (text) => {
  expect(holdsWrittenCall(text, tools, 'The tests fail. Fix them.')).toBe(false);
});

test('a call is an answer where the user asked to see one, or where no tool is offered', () => {
  expect(holdsWrittenCall(`Here it is:\n${fenced(CALL)}`, tools, 'Show me a tool call in JSON.')).toBe(false);
  expect(holdsWrittenCall(`<tool_call>${CALL}</tool_call>`, [], '')).toBe(false);
});
