import { expect, test } from 'vitest';
import { loopStart } from './repetition';

const numbered = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join('\n');
const PARAGRAPH = `${numbered(60, (n) => `Thought ${n} is here.`)}\n`;

test.each([
  ['a letter', '!', 4000],
  ['a sentence', 'Let me try again. ', 200],
  ['a long paragraph', PARAGRAPH, 6],
  ['a line of code, for very long', 'x = x + 1\n', 2100, '```py\n'],
])('%s that repeats is a loop, which is cut after one round', (_, round, times, opening = 'Start:') => {
  const text = opening + round.repeat(times);
  expect(Math.abs(loopStart(text) - (opening + round).length)).toBeLessThanOrEqual(1);
});

test.each([
  ['a table whose rows differ little', numbered(2000, (n) => `| ${n} | ok | ok | ok |`)],
  ['a file of equal lines', `\`\`\`\n${'0, 0, 0, 0, 0, 0, 0, 0,\n'.repeat(500)}`],
  ['a paragraph that comes three times', PARAGRAPH.repeat(3)],
  ['a ruler', `${PARAGRAPH.repeat(2)}${'='.repeat(1000)}`],
])('%s is none', (_, text) => {
  expect(loopStart(text)).toBeUndefined();
});
