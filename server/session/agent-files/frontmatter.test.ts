import { expect, test } from 'vitest';
import { Frontmatter } from './frontmatter';

const read = (fields: string) => new Frontmatter(`---\n${fields}\n---\nBody`);

test.each([
  ['description: Use when: the build fails', 'Use when: the build fails'],
  ['description: "Quoted: yes"', 'Quoted: yes'],
  ['description: "Review" or "audit" the UI', '"Review" or "audit" the UI'],
  ['description: >-\n  Folded\n  lines\ntriggers:\n- a\n- b', 'Folded lines'],
  ['description: |\n  One\n  Two: three\nbroken: [a] [b]', 'One\nTwo: three'],
  ['description: Goes on: here\n  and here', 'Goes on: here and here'],
  ['description: [file]', '[file]'],
  ['description: [a] [b]', '[a] [b]'],
  ['description: Fixes rule #12 for good', 'Fixes rule #12 for good'],
  ['description: Short # a comment', 'Short'],
  ['description: 1.10', '1.10'],
  ['description:no space\nname: x', 'no space'],
  ['  Description: indented', 'indented'],
  ['{ description: flow }', 'flow'],
  ['description:', undefined],
])('%j is read as text', (fields, description) => {
  expect(read(fields).text('description')).toBe(description);
  expect(read(fields)).toMatchObject({ body: 'Body', problems: [] });
});

test.each([
  'Read, Bash(git add:*), Bash(a, b)',
  'Read Bash(git add:*) Bash(a, b)',
  '[Read, Bash(git add:*), Bash(a, b)]',
  '["Read", "Bash(git add:*)", "Bash(a, b)"]',
  '\n  - Read\n  - Bash(git add:*)\n  - Bash(a, b)',
  '\n- Read, Bash(git add:*)\n- "Bash(a, b)"',
])('the list %j is split outside parentheses only', (list) => {
  expect(read(`allowedTools: ${list}`).list('allowed-tools')).toEqual([
    'Read',
    'Bash(git add:*)',
    'Bash(a, b)',
  ]);
});

test('flags take the usual words, and name one that is none of them', () => {
  const fields = read('a: Yes\nb: OFF\nc: 1\nd: "false"\ne: maybe');
  expect('abcdef'.split('').map((key) => fields.flag(key))).toEqual([
    true,
    false,
    true,
    false,
    undefined,
    undefined,
  ]);
  expect(fields.problems).toEqual(['e should be true or false']);
});

test('a nested field survives a broken neighbour', () => {
  expect(read('hint: [a] [b]\nhooks:\n  Stop:\n    - timeout: 5').value('hooks')).toEqual({
    Stop: [{ timeout: 5 }],
  });
});

test('a file whose frontmatter is missing, open or no fields keeps its body', () => {
  expect(new Frontmatter('# Title\n---\na: b\n---')).toMatchObject({
    body: '# Title\n---\na: b\n---',
    problems: [],
  });
  expect(new Frontmatter('---\n---\nBody')).toMatchObject({ body: 'Body', problems: [] });
  expect(new Frontmatter('---\na: b\nBody').problems).toEqual(['its frontmatter has no closing ---']);
  expect(read('just words')).toMatchObject({
    body: 'Body',
    problems: ['its frontmatter has no "key: value" line'],
  });
});

test.each([
  '---\u00a0\nhidden\u00a0:\u00a0true\npaths:\n\u00a0\u00a0-\u00a0"*.ts"\n\u00a0\u00a0-\u00a0b\n---\u00a0',
  '---\nhidden: true\npaths:\n  - “*.ts”\n  - ‘b’\n---',
  '---\nhidden: true # for now\npaths:\n  - *.ts # ours\n  - b\n---',
  '---\nhidden: true\npaths: *.ts; b\n---',
  '<!-- A licence -->\n---\nhidden: true\npaths: *.ts, b\n---',
])('%j is read as it was meant', (top) => {
  const fields = new Frontmatter(`${top}\nBody`);
  expect([fields.flag('hidden'), fields.list('paths'), fields.body]).toEqual([true, ['*.ts', 'b'], 'Body']);
});
