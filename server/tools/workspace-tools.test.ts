import { randomBytes } from 'node:crypto';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { judgedCall } from '@/lib/protocol/permissions';
import { touchesOf } from '@/server/permissions/call-touches';
import { judge } from '@/server/permissions/judge';
import { compileRules } from '@/server/permissions/rules/compile';
import { verdictOf } from '@/server/permissions/verdict';
import { workspaceTools } from '@/server/session/basics';
import { asJudged } from './admit';
import { bash } from './bash';
import { multiEdit } from './edit';
import { grep } from './grep';
import { toModelImage } from './image';
import { readWithQuestion } from './read-question';
import { specOf } from './validate';
import { write } from './write';

test('the nine tools cost under 6,500 bytes of every request', () => {
  const tools = [readWithQuestion({}), ...workspaceTools];
  expect(tools).toHaveLength(9);
  expect(Buffer.byteLength(JSON.stringify(tools.map(specOf)))).toBeLessThan(6500);
});

test('the model is shown the strict form of an input', () => {
  expect(specOf(write).input_schema).toEqual({
    type: 'object',
    properties: { file_path: { type: 'string' }, content: { type: 'string' } },
    required: ['file_path', 'content'],
  });
});

test('other spellings and types are taken where the meaning is plain', () => {
  const loose = { query: 'x', path: '', i: 'True', '-A': '2', outputMode: 'count', glob: null };
  expect(grep.input.parse(loose)).toEqual({ pattern: 'x', '-i': true, '-A': 2, output_mode: 'count' });
  expect(multiEdit.input.parse({ path: 'a', edits: { old_str: 'x', new_str: '' } })).toEqual({
    file_path: 'a',
    edits: [{ old_string: 'x', new_string: '' }],
  });
});

test.each([
  ['git status', [], 'allow'],
  ['cat .env', ['Read(/sub/.env)'], 'deny'],
  ['rm a', ['Bash(rm:*)'], 'deny'],
  ['cat a | wc', ['Bash(cat * | wc)'], 'deny'],
  ['cat a | wc', ['Bash(cat * | sh)'], 'allow'],
])('%s is judged as a command in its workdir', (command, deny, outcome) => {
  const input = bash.input.parse({ command, workdir: 'sub' });
  const rules = compileRules({ project: { allow: [], ask: [], deny } });
  const judgement = judge({ tool: 'Bash', input, cwd: '/workspace' }, rules);
  expect(verdictOf(judgement, { mode: 'default' }).outcome).toBe(outcome);
});

test.each([
  [{ reads: 'a' }, {}, 'allow allow allow'],
  [{ reads: '.env' }, { deny: ['Read(.env)'] }, 'deny deny deny'],
  [{ writes: 'a' }, {}, 'allow ask deny'],
  [{ writes: 'a' }, { allow: ['Edit(/a)'] }, 'allow allow deny'],
  [{ command: 'make' }, { allow: ['Bash(make)'] }, 'allow allow allow'],
  [{ command: 'ls; git push' }, { deny: ['Bash(git push)'] }, 'deny deny deny'],
  [{ command: 'ls' }, { deny: ['Bash'] }, 'deny deny deny'],
  [{ url: 'https://example.com' }, {}, 'ask ask ask'],
  [{ url: 'https://example.com' }, { deny: ['WebFetch'] }, 'deny deny deny'],
  [{ remote: 'example.com' }, { allow: ['WebFetch'] }, 'ask ask ask'],
  [{ reaches: 'internet' }, {}, 'ask ask ask'],
  [{ reaches: 'sandbox' }, {}, 'allow ask allow'],
  [{ reaches: 'session' }, {}, 'allow allow allow'],
])(
  'a new tool that touches %j under %j gets, in sandbox, default and plan: %s',
  (touches, lists, expected) => {
    const call = asJudged({ tool: { name: 'Novel', touches: () => touches }, input: {} }, '/workspace');
    const stored = judgedCall.parse(JSON.parse(JSON.stringify(call)));
    const judgement = judge(stored, compileRules({ project: { allow: [], ask: [], deny: [], ...lists } }));
    const outcomes = ['sandbox', 'default', 'plan'].map((mode) => verdictOf(judgement, { mode }).outcome);
    expect(outcomes.join(' ')).toBe(expected);
  },
);

test.each(workspaceTools)(
  'a call of $name that has only a name and an input is judged as the tool declares',
  (tool) => {
    const path =
      { NotebookEdit: 'notebook_path', LS: 'path', Glob: 'path', Grep: 'path' }[tool.name] ?? 'file_path';
    const input = { [path]: 'sub', pattern: 'src/*.ts', command: 'ls' };
    expect(touchesOf({ tool: tool.name, input, cwd: '/workspace' })).toEqual(tool.touches(input));
  },
);

test('text that looks like JSON stays text', () => {
  for (const content of ['null', '12', '{"a": 1}', '"quoted"', '']) {
    expect(write.input.parse({ file_path: 'a', content })).toEqual({ file_path: 'a', content });
  }
});

test('an image too heavy for the API becomes a JPEG within its limit', async () => {
  const raw = { width: 2000, height: 2000, channels: 3 } as const;
  const noise = await sharp(randomBytes(2000 * 2000 * 3), { raw })
    .png({ compressionLevel: 0 })
    .toBuffer();
  const { source } = (await toModelImage(noise, 'noise.png')).block;
  expect(source.media_type).toBe('image/jpeg');
  expect(source.data.length).toBeLessThanOrEqual(5_000_000);
});
