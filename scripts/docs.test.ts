import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { packageFile } from '@/server/platform/package-files';

const descendants = (node) => [node, ...(node.children ?? []).flatMap(descendants)];

/** As GitHub makes it. */
function anchorOf(heading) {
  const words = descendants(heading).map(({ value = '' }) => value);
  return words
    .join('')
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');
}

function readPage(path) {
  const nodes = descendants(fromMarkdown(readFileSync(packageFile(path), 'utf8')));
  const links = nodes
    .filter(({ url }) => url !== undefined && !URL.canParse(url))
    .map(({ url }) => {
      const [file, anchor] = url.split('#');
      return { url, anchor, target: file ? posix.join(posix.dirname(path), file) : path };
    });
  return { links, anchors: nodes.filter(({ type }) => type === 'heading').map(anchorOf) };
}

const manual = readdirSync(packageFile('docs')).filter((name) => name.endsWith('.md'));
const paths = ['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', ...manual.map((name) => `docs/${name}`)];
const pages = new Map(paths.map((path) => [path, readPage(path)]));

test('every relative link in the docs leads to a file, and to a heading if it names one', () => {
  const resolves = ({ target, anchor }) =>
    anchor === undefined ? existsSync(packageFile(target)) : pages.get(target)?.anchors.includes(anchor);
  const broken = [...pages].flatMap(([path, { links }]) =>
    links.filter((link) => !resolves(link)).map(({ url }) => `${path}: ${url}`),
  );
  expect(broken).toEqual([]);
});

test('the README links to every page', () => {
  const linked = new Set(['README.md', ...pages.get('README.md').links.map(({ target }) => target)]);
  expect(paths.filter((path) => !linked.has(path))).toEqual([]);
});

test('the manual names every setting in .env.example', () => {
  const text = (path) => readFileSync(packageFile(path), 'utf8');
  const names = [...text('.env.example').matchAll(/^#? ?([A-Z][A-Z_]+)=/gm)].map(([, name]) => name);
  expect(names).toContain('PORT');
  expect(names.filter((name) => !text('docs/deploying.md').includes(`\`${name}\``))).toEqual([]);
});
