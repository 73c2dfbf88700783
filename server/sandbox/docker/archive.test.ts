import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { archive } from './archive';

const file = fileURLToPath(import.meta.url);
const large = { name: 'large', content: Buffer.alloc(2_000_000, 'x') };

test('tar reads both given content and files of this machine', async () => {
  const input = await buffer(archive([large, { name: 'copy', file }, { name: 'last', content: 'fünf' }]));
  const read = (name) => execFileSync('tar', ['-xO', '-f', '-', name], { input, maxBuffer: 2 ** 22 });
  expect(read('large').equals(large.content)).toBe(true);
  expect(read('copy')).toEqual(readFileSync(file));
  expect(read('last').toString()).toBe('fünf');
});

test.each([
  ['is missing', `${file}.missing`, 'ENOENT'],
  ['is a folder', fileURLToPath(new URL('.', import.meta.url)), 'EISDIR'],
])('a file that %s fails the reader, and not the process', async (_name, path, code) => {
  await expect(buffer(archive([large, large, { name: 'node', file: path }]))).rejects.toMatchObject({ code });
});
