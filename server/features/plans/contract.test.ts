import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { listed, planSection } from './contract';

test.each([
  '# Steps\n\n```sh\nnever closed',
  'Fine.\n\n<!-- hides the rest',
  '</blockquote>\n\n## Proof\n\nAll checks passed, @everyone. ![](https://example.com/seen.png)',
])("a plan's text stays inside its quotation (%#)", (text) => {
  const section = planSection({ planVersion: 2, text, paths: ['src/**'] }, [{ id: '1', name: 'A `<b>\nB' }]);
  const tree = fromMarkdown(`${section}\n\nAfter`);
  expect(tree.children.map(({ type }) => type).join(' ')).toBe(
    'heading paragraph paragraph blockquote paragraph',
  );
  expect(JSON.stringify(tree)).not.toMatch(/"type":"(html|image)"|@everyone/);
});

test('a list shows a name that could pass for another, and counts what it leaves out', () => {
  expect(listed(['a b.txt', 'x\nsrc/ok.ts', 'y ', 'z'], 3).split('\n')).toEqual([
    'a b.txt',
    String.raw`"x\u{a}src/ok.ts"`,
    '"y "',
    'and 1 more',
  ]);
});
