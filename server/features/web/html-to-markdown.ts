// Parses only: nothing here runs a script or loads anything.
import type { Element, ElementContent, Root, RootContent } from 'hast';
import { fromHtml } from 'hast-util-from-html';
import { toMdast } from 'hast-util-to-mdast';
import { gfmToMarkdown } from 'mdast-util-gfm';
import { type Options, toMarkdown } from 'mdast-util-to-markdown';

const NOT_CONTENT = new Set(
  'head script style template svg canvas iframe object nav select dialog'.split(' '),
);
const TABLE_PARTS = new Set('table thead tbody tfoot tr td th'.split(' '));
/** A Markdown table cannot hold these, so a table that does is there for layout. */
const BLOCKS = new Set('table pre h1 h2 h3'.split(' '));
const MAX_TITLE_CHARS = 200;

export interface Converted {
  title?: string;
  text: string;
}

/** The reader is a model that copies names and addresses, so they get no backslashes. */
const STYLE: Options = {
  bullet: '-',
  rule: '-',
  extensions: [gfmToMarkdown({ tablePipeAlign: false })],
  handlers: {
    text: ({ value }: { value: string }, _parent, { stack }) =>
      stack.includes('tableCell') ? value.replaceAll('|', '\\|').replaceAll('\n', ' ') : value,
    link(node, _parent, state, info) {
      const label = state.containerPhrasing(node, info).trim();
      return label && `[${label}](${node.url})`;
    },
    image: ({ alt, url }: { alt?: string; url: string }) => (alt ? `![${alt}](${url})` : ''),
  },
};

export function htmlToMarkdown(html: string, url: string): Converted {
  const tree = fromHtml(html);
  const head = find(tree, ({ tagName }) => tagName === 'head');
  const named = (name: string): Element | undefined => head && find(head, ({ tagName }) => tagName === name);
  const [title] = named('title')?.children ?? [];
  const base = URL.parse(String(named('base')?.properties.href ?? ''), url)?.href ?? url;
  const children = tree.children.flatMap((node) => cleaned(node, base, false));
  return {
    title:
      title?.type === 'text' ? title.value.replace(/\s+/g, ' ').trim().slice(0, MAX_TITLE_CHARS) : undefined,
    text: toMarkdown(toMdast({ type: 'root', children }), STYLE).trim(),
  };
}

/** Without what a reader would not see or need, and with addresses that work outside the page. */
function cleaned(node: RootContent, base: string, inLayoutTable: boolean): ElementContent[] {
  if (node.type === 'text') return [node];
  if (node.type !== 'element' || NOT_CONTENT.has(node.tagName) || isHidden(node)) return [];
  const layout =
    node.tagName === 'table' ? find(node, ({ tagName }) => BLOCKS.has(tagName)) !== undefined : inLayoutTable;
  const children = node.children.flatMap((child) => cleaned(child, base, layout));
  const href = addressOf(node.properties.href, base);
  if (node.tagName === 'a' && !href) return children;
  const tagName = layout && TABLE_PARTS.has(node.tagName) ? 'div' : node.tagName;
  const properties = { ...node.properties, href, src: addressOf(node.properties.src, base) };
  return [{ ...node, tagName, properties, children }];
}

/** Tabs of documentation are hidden until chosen, and hold real content. */
function isHidden({ properties: { hidden, style, role } }: Element): boolean {
  return role !== 'tabpanel' && (hidden === true || /display\s*:\s*none/i.test(String(style)));
}

function addressOf(written: unknown, base: string): string | undefined {
  const url = typeof written === 'string' && !written.startsWith('#') ? URL.parse(written, base) : null;
  return url && /^(https?|mailto):$/.test(url.protocol) ? url.href : undefined;
}

function find(parent: Root | Element, fits: (element: Element) => boolean): Element | undefined {
  for (const child of parent.children) {
    const found = child.type === 'element' && (fits(child) ? child : find(child, fits));
    if (found) return found;
  }
  return undefined;
}
