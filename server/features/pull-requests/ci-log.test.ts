import fc from 'fast-check';
import { expect, test } from 'vitest';
import { excerptOf, plainLog } from './ci-log';

const passing = (count) => Array.from({ length: count }, (_, index) => `ok ${index} - handles an error`);

test("a runner's times, colours, sections and progress bars are dropped", () => {
  const log =
    '\uFEFF2025-01-02T03:04:05.1234567Z \u001B[31mFAIL\u001B[0m a.test.js\r\n' +
    'section_start:1735787045:step_script\r\u001B[0KRunning\n' +
    '2025-01-02T03:04:05.123456Z 01O   indented\n' +
    '10%\r50%\r100%\n';
  expect(plainLog(log)).toBe('FAIL a.test.js\nRunning\n  indented\n100%');
});

test('of a huge log, the first failure and the end are kept, and the rest can be paged', () => {
  const lines = [
    ...passing(20_000),
    'not ok 20000 - adds',
    '  expected: 4',
    ...passing(20_000),
    'exit code 1',
  ];
  const { text, whole } = excerptOf(lines.join('\n'), 4000);
  expect(whole).toBe(false);
  expect(text).toMatch(
    /^\[lines 1-19997 left out]\n[^]*adds\n {2}expected: 4\n[^]*left out][^]*exit code 1$/,
  );
  expect(excerptOf(lines.join('\n'), 200, 20_001).text).toMatch(/^\[lines 1-20000 left out]\nnot ok 20000/);
});

test('a log that fits is given as it is', () => {
  expect(excerptOf('a\nError: b\nc', 1000)).toEqual({ text: 'a\nError: b\nc', whole: true, lines: 3 });
});

test('an excerpt fits its room and has the last line, however many failures there are', () => {
  const line = fc.oneof(fc.constant('Error: x'), fc.string({ maxLength: 900, size: 'max' }), fc.constant(''));
  fc.assert(
    fc.property(
      fc.array(line, { maxLength: 300, size: 'max' }),
      fc.integer({ min: 500, max: 9000 }),
      (lines, room) => {
        const { text } = excerptOf([...lines, 'the end'].join('\n'), room);
        expect(text.length).toBeLessThanOrEqual(room);
        expect(text).toMatch(/the end$/);
      },
    ),
    { seed: 17, numRuns: 40 },
  );
});
