import type { FileReference } from '@/components/platform/workspace/workspace-paths';
import { fileAt } from './references';

export type SearchLine = {
  label: string;
  file?: FileReference;
  /** Set for a line of a file, as opposed to a file's name or a remark. */
  number?: number;
  context?: boolean;
};

const FILE_LINE = /^(\d+)([:-])(.*)$/s;
/** `2024-01-05.md` is a name, although it starts as a line of context does. */
const DATED_NAME = /^\d+-\S*\.\w+$/;
/** A gap between lines, a line without its number, or a remark. */
const NOT_A_NAME = /^(--$| {2}|\[.* .*\]$)/;

/**
 * Reads what Grep or Glob told the model: names of files, which are relative to `base`, each perhaps with a
 * count or followed by its lines. A remark in brackets may follow.
 */
export function searchLines(text: string, base: string): SearchLine[] {
  const hasLines = /^\d+:/m.test(text);
  let path = '';
  return text.split('\n').map((label): SearchLine => {
    const [, digits, mark, code = ''] = (hasLines && !DATED_NAME.test(label) && FILE_LINE.exec(label)) || [];
    const number = Number(digits);
    const file = digits ? fileAt(path, number) : undefined;
    if (file) return { label: code, file, number, context: mark === '-' };
    if (digits || NOT_A_NAME.test(label)) return { label };
    path = (label.startsWith('/') ? label : `${base}/${label}`).replace(/:\d+$/, '');
    return { label, file: fileAt(path) };
  });
}
