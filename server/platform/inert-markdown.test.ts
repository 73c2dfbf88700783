import { expect, test } from 'vitest';
import { asCode, inertMarkdown } from './inert-markdown';

const visible = (markdown) => inertMarkdown(markdown).replaceAll('\u200b', '·');

test('mentions, commands, images and HTML lose their effect in every spelling', () => {
  expect(visible('Ask @octocat, **@org/team** or &#64;other, at a@example.com.')).toBe(
    'Ask @·octocat, **@·org/team** or @·other, at a@example.com.',
  );
  expect(visible('Fine.\n/merge')).toBe('Fine.\n·/merge');
  expect(visible('![@chart](https://example.com/?q=1)')).toBe('@·chart');
  expect(visible('<!-- @hidden -->\n\nA <img src=x> b')).toBe('\\<!-- @·hidden -->\n\nA \\<img src=x> b');
});

test('code stays as it is, and an open fence cannot swallow what follows', () => {
  expect(visible('Use `@Input()`:\n\n```suggestion\n@Input() a<b>;')).toBe(
    'Use `@Input()`:\n\n```suggestion\n@Input() a<b>;\n```',
  );
  expect(asCode('a`\n@b')).toBe('``a` @b``');
});

test('task lists and tables stay what they are', () => {
  const template = '- [x] Tests\n  - [ ] Docs\n\n| a | b |\n| --- | --- |\n| 1 | 2 |';
  expect(visible(template)).toBe(template);
});
