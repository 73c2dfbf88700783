import type { FileReference } from '@/components/platform/workspace/workspace-paths';
import { workspacePath } from '@/lib/transcript/workspace-paths';

/** The address, if it is one that a link from a model may lead to. */
export function externalUrl(href: string): string | undefined {
  try {
    const url = new URL(href);
    return ['http:', 'https:', 'mailto:'].includes(url.protocol) ? url.href : undefined;
  } catch {
    return undefined;
  }
}

/** A path that is absolute or relative to the workspace, as the editor names it. */
export function fileAt(path: string, line?: number): FileReference | undefined {
  const relative = path.startsWith('/') ? workspacePath(path) : path.replace(/^(\.\/)+/, '');
  if (!relative || relative.endsWith('/') || relative.split('/').includes('..')) return undefined;
  return { path: relative, line };
}

const PATH_AND_LINE = /^([^:#?]+)(?:(?::|#L)(\d+)(?:[-:]L?\d+)?)?$/;

/** The target of a link such as `src/cart.ts#L12` or `src/cart.ts:12`. */
export function linkedFile(href: string): FileReference | undefined {
  const [, path, line] = PATH_AND_LINE.exec(href) ?? [];
  return path ? fileAt(path, line ? Number(line) : undefined) : undefined;
}

const FILE_NAME = /^[\p{L}\p{N}_@.\-/[\]]+\.[a-z][a-z\d]*$/iu;
const HOST_NAME = /^[^/]+\.(com|org|net|io|dev)(\/|$)/;

/** Inline code that plainly names a file. `cart.total` might be anything, so it needs a folder or a line. */
export function mentionedFile(code: string): FileReference | undefined {
  const file = code.length < 300 ? linkedFile(code) : undefined;
  if (!file || !FILE_NAME.test(file.path) || HOST_NAME.test(file.path)) return undefined;
  return code.includes('/') || file.line ? file : undefined;
}

/** The target of a link in a Markdown file, which starts from that file's folder or, with a slash, from the top. */
export function fileLinkedFrom(folder: string, href: string): FileReference | undefined {
  if (/^([a-z][a-z\d+.-]*:|\/\/|[#?]|$)/i.test(href)) return undefined;
  const [, target = '', line] = /^([^#?]*)(?:#L(\d+))?/.exec(href) ?? [];
  const names = target.startsWith('/') || folder === '' ? [] : folder.split('/');
  for (const name of decoded(target).split('/')) {
    if (name === '..' && names.pop() === undefined) return undefined;
    if (!['', '.', '..'].includes(name)) names.push(name);
  }
  return target.endsWith('/') ? undefined : fileAt(names.join('/'), line ? Number(line) : undefined);
}

export function decoded(href: string): string {
  try {
    return decodeURIComponent(href);
  } catch {
    return href;
  }
}

// It starts only where a word does, and is bounded, so that long output costs linear time.
const PLACE =
  /(?<![\p{L}\p{N}_@.\-/\]:])(?:file:\/\/)?([\p{L}\p{N}_@./][\p{L}\p{N}_@.\-/[\]]{0,250}:\d+(?:[-:]\d+)?)/gu;
const MAX_PLACES = 200;

/** Cuts prose or a program's output around each `path:line` in it. */
export function splitAtPlaces(text: string): { text: string; file?: FileReference }[] {
  const parts = [];
  let end = 0;
  for (const { 0: written, 1: place = '', index } of /:\d/.test(text) ? text.matchAll(PLACE) : []) {
    const file = mentionedFile(place);
    if (!file) continue;
    parts.push({ text: text.slice(end, index) }, { text: written, file });
    end = index + written.length;
    if (parts.length >= 2 * MAX_PLACES) break;
  }
  return [...parts, { text: text.slice(end) }];
}
