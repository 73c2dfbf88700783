import { randomBytes } from 'node:crypto';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { judge } from '@/server/permissions/judge';
import { compileRules } from '@/server/permissions/rules/compile';
import { verdictOf } from '@/server/permissions/verdict';
import { bash } from './bash';
import { grep } from './grep';
import { toModelImage } from './image';
import { multiEdit } from './multi-edit';
import { readWithQuestion } from './read-question';
import { specOf } from './specs';
import { workspaceTools } from './workspace-tools';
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
  expect(verdictOf('Bash', judgement, { mode: 'default' }).outcome).toBe(outcome);
});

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
