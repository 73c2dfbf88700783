import { common, createLowlight } from 'lowlight';

export type Token = { text: string; className: string | undefined };

const lowlight = createLowlight(common);
type Node = ReturnType<typeof lowlight.highlight>['children'][number];

const COLOURS: Record<string, string> = {
  'hljs-keyword': 'text-accent',
  'hljs-name': 'text-accent',
  'hljs-section': 'text-accent',
  'hljs-selector-tag': 'text-accent',
  'hljs-string': 'text-success',
  'hljs-regexp': 'text-success',
  'hljs-addition': 'text-success',
  'hljs-deletion': 'text-danger',
  'hljs-number': 'text-warning',
  'hljs-literal': 'text-warning',
  'hljs-comment': 'text-muted',
  'hljs-meta': 'text-muted',
  'hljs-subst': 'text-ink',
};

/** The tokens of each line, or undefined for a language (a name or a file extension) that is not known. */
export function highlight(code: string, language: string): Token[][] | undefined {
  if (!lowlight.registered(language)) return undefined;
  const lines: Token[][] = [[]];
  const visit = (node: Node, className: string | undefined): void => {
    if (node.type === 'element') {
      const [scope] = [node.properties.className].flat();
      for (const child of node.children) visit(child, COLOURS[String(scope)] ?? className);
    } else if (node.type === 'text') {
      for (const [index, text] of node.value.split('\n').entries()) {
        if (index > 0) lines.push([]);
        if (text) lines.at(-1)?.push({ text, className });
      }
    }
  };
  for (const node of lowlight.highlight(language, code).children) visit(node, undefined);
  return lines;
}
