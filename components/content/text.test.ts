import { expect, it } from 'vitest';
import { highlight } from './highlight';
import { externalUrl, fileLinkedFrom, linkedFile, mentionedFile, splitAtPlaces } from './references';
import { terminalText } from './terminal-text';

it.each(['javascript:alert(1)', ' JavaScript:alert(1)', 'data:text/html,x', '//example.com', '/api/v1/me'])(
  'makes no link of %s',
  (href) => {
    expect(externalUrl(href)).toBeUndefined();
    expect(linkedFile(href)).toBeUndefined();
  },
);

it.each([
  ['src/cart.ts', { path: 'src/cart.ts' }],
  ['./src/cart.ts:12:5', { path: 'src/cart.ts', line: 12 }],
  ['cart.ts:12-20', { path: 'cart.ts', line: 12 }],
  ['/workspace/app/[id]/页面.tsx#L3', { path: 'app/[id]/页面.tsx', line: 3 }],
  ['cart.total', undefined],
  ['price/1.2', undefined],
  ['node src/cart.js', undefined],
  ['example.com:8080', undefined],
  ['/etc/resolv.conf', undefined],
  ['/workspace/../etc/a.conf', undefined],
])('reads the code span %s as %j', (code, file) => {
  expect(mentionedFile(code)).toEqual(file);
});

it.each([
  ['\x1b[31;1mfailed\x1b[0m\r\nnext\n', 'failed\nnext'],
  ['10%\r50%\r100%\r\ndone', '100%\ndone'],
  ['\x1b]8;;file:///a\x07link\x1b]8;;\x07', 'link'],
  ['cut in a code \x1b[3', 'cut in a code'],
])('shows the output %j as %j', (output, shown) => {
  expect(terminalText(output)).toBe(shown);
});

it.each([
  ['See src/a.ts:12, then b.py:3-9.', ['src/a.ts@12', 'b.py@3']],
  ['at f (file:///workspace/a.js:7:11) [app/[id]/页.tsx:2]', ['a.js@7', 'app/[id]/页.tsx@2']],
  ['at 12:30 on localhost:3000, 127.0.0.1:80, http://a.test/b.js:3 and /usr/lib/c.js:4', []],
])('finds the places in %j, and keeps every character', (text, places) => {
  const parts = splitAtPlaces(text);
  expect(parts.flatMap(({ file }) => (file ? `${file.path}@${file.line}` : []))).toEqual(places);
  expect(parts.map((part) => part.text).join('')).toBe(text);
});

it.each([
  ['a%20b.md#usage', { path: 'docs/a b.md' }],
  ['../src/a.ts#L4', { path: 'src/a.ts', line: 4 }],
  ['/logo.png?raw=true', { path: 'logo.png' }],
  ['../../etc/passwd', undefined],
  ['//example.com/a.png', undefined],
  ['javascript:alert(1)', undefined],
  ['#usage', undefined],
])('follows the link %s from a file in docs to %j', (href, file) => {
  expect(fileLinkedFrom('docs', href)).toEqual(file);
});

it('colours code without changing a character, across lines too', () => {
  const code = 'const a = `x\n\n${b} <i>`; /* c\nd */';
  const lines = highlight(code, 'ts');
  expect(lines.map((tokens) => tokens.map((token) => token.text).join(''))).toEqual(code.split('\n'));
  expect(lines[3]).toEqual([{ text: 'd */', className: 'text-muted' }]);
  for (const unknown of ['', 'no-such-language', 'constructor'])
    expect(highlight(code, unknown)).toBeUndefined();
});
