import type { PointedElement } from '@/lib/protocol/previews';
import { headOf } from './cut';
import { withHiddenRevealed } from './hidden-characters';

const MAX_CHARS = { url: 200, selector: 300, html: 600 };

/**
 * An element of a previewed page, for a person's draft. All of it is the page's word, so it is short enough to read,
 * hides nothing, and stays inside a block of code, where an `@` attaches no file.
 */
export function describeElement(port: number, { path, selector, html, width }: PointedElement): string {
  const line = (text: string, maxChars: number): string => {
    const plain = withHiddenRevealed(text.replace(/\s+/g, ' ').trim()).replaceAll('`', "'");
    return plain.length > maxChars ? `${headOf(plain, maxChars)}…` : plain;
  };
  return [
    'This element in the preview:',
    '```',
    `Page: ${line(`http://localhost:${port}${path}`, MAX_CHARS.url)} (${width} px wide)`,
    `Selector: ${line(selector, MAX_CHARS.selector)}`,
    line(html, MAX_CHARS.html),
    '```',
  ].join('\n');
}
