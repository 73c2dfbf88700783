import {
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { CapturedOutput, LiveOutput } from './output';

const MEGABYTE = 2 ** 20;
let folder: string;
beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), 'berth-output-'))));
afterEach(() => rmSync(folder, { recursive: true }));

function capture(text: string, into = folder): string {
  const output = new CapturedOutput(into);
  const bytes = Buffer.from(text);
  for (let start = 0; start < bytes.length; start += 50_001)
    output.add(bytes.subarray(start, start + 50_001));
  return output.text();
}

test.each([5000, 100_000])(
  'output of %i lines keeps both ends, and the named file has all of it',
  (count) => {
    const text = Array.from({ length: count }, (_, index) => `🌱 line ${index}\n`).join('');
    const shown = capture(text);
    expect(shown.length).toBeLessThan(31_000);
    expect(shown).toMatch(new RegExp(`^🌱 line 0\n.*🌱 line ${count - 1}\n$`, 's'));
    expect(shown).not.toContain('\ufffd');
    expect(readFileSync(/is in (\S+);/.exec(shown)?.[1] ?? '', 'utf8')).toBe(text);
  },
);

test('old files make way for new ones', () => {
  for (const name of ['a', 'b', 'c', 'd', 'e']) {
    writeFileSync(join(folder, name), '');
    truncateSync(join(folder, name), 32 * MEGABYTE);
  }
  expect(capture('line of text\n'.repeat(3_000_000))).toContain('The first 32 MB are in');
  const sizes = readdirSync(folder).map((name) => statSync(join(folder, name)).size);
  expect(sizes).toEqual(Array(4).fill(32 * MEGABYTE));
});

test('output is still returned when the rest cannot be saved', () => {
  writeFileSync(join(folder, 'file'), '');
  expect(capture(`${'x\n'.repeat(100_000)}end`, join(folder, 'file'))).toMatch(/could not be saved.*end$/s);
});

test('live output joins characters and colour codes that arrive in pieces, and skips a flood', () => {
  const shown: string[] = [];
  const live = new LiveOutput((text) => shown.push(text));
  for (const byte of Buffer.from('\u001b[31m🌱\u001b[0m\r\n')) {
    live.add(Buffer.of(byte));
    live.flush();
  }
  expect(shown.splice(0).join('')).toBe('🌱\n');

  live.add(Buffer.from(`${'🌱'.repeat(100_000)}end`));
  live.flush();
  expect(shown).toEqual([expect.stringMatching(/^\n\[…\]\n(🌱){1,2048}end$/u)]);
});
