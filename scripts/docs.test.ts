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
const paths = ['README.md', 'CONTRIBUTING.md', ...manual.map((name) => `docs/${name}`)];
const pages = new Map(paths.map((path) => [path, readPage(path)]));

test('every relative link in the docs leads to a file, and to a heading if it names one', () => {
  const resolves = ({ target, anchor }) =>
    anchor === undefined ? existsSync(packageFile(target)) : pages.get(target)?.anchors.includes(anchor);
  const broken = [...pages].flatMap(([path, { links }]) =>
    links.filter((link) => !resolves(link)).map(({ url }) => `${path}: ${url}`),
  );
  expect(broken).toEqual([]);
});

test('every page is at most two links from the README', () => {
  const linkedFrom = (path) => pages.get(path)?.links.map(({ target }) => target) ?? [];
  const topics = linkedFrom('README.md');
  const reached = new Set(['README.md', ...topics, ...topics.flatMap(linkedFrom)]);
  expect(paths.filter((path) => !reached.has(path))).toEqual([]);
});
