// Text from outside can steer what a model writes, and that is posted at a forge with a person's token.
import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { toMarkdown } from 'mdast-util-to-markdown';

const ZERO_WIDTH_SPACE = '\u200b';

/** Notifies nobody, gives no bot a command, loads no image and hides nothing. Code stays as it is. */
export function inertMarkdown(markdown: string): string {
  const tree = fromMarkdown(markdown);
  disarm(tree);
  // CommonMark knows no task lists, and would escape their boxes.
  return toMarkdown(tree, { bullet: '-' })
    .replaceAll(/^( *- )\\(?=\[[ xX]\] )/gm, '$1')
    .trimEnd();
}

export function asCode(value: string): string {
  return toMarkdown({ type: 'inlineCode', value: value.replaceAll(/\p{Cc}/gu, ' ') }).trimEnd();
}

function inertText(text: string): string {
  return text
    .replaceAll(/(?<![a-z\d])@(?=[a-z\d])/gi, `@${ZERO_WIDTH_SPACE}`)
    .replaceAll(/^\/(?=\w)/gm, `${ZERO_WIDTH_SPACE}/`);
}

function disarm(node: Nodes): void {
  if (!('children' in node)) return;
  for (const [index, child] of node.children.entries()) {
    disarm(child);
    const shown = child.type === 'image' || child.type === 'imageReference' ? (child.alt ?? '') : undefined;
    const written = child.type === 'text' || child.type === 'html' ? child.value : shown;
    if (written === undefined) continue;
    const text = { type: 'text', value: inertText(written) } as const;
    const isBlock = node.type === 'root' || node.type === 'blockquote' || node.type === 'listItem';
    node.children[index] = isBlock ? { type: 'paragraph', children: [text] } : text;
  }
}
