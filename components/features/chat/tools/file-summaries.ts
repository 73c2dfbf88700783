import { FilePlus } from 'lucide-react';
import { fileAt } from '@/components/content/references';
import { countOf } from '@/components/ui/format';
import { WORKTREES } from '@/lib/text/worktrees';
import { firstChangedLine } from '@/lib/transcript/diff-lines';
import type { ToolItem } from '@/lib/transcript/items';
import { workspacePath } from '@/lib/transcript/workspace-paths';
import { firstLine, textField } from './call-input';
import type { Description } from './call-summary';

export function describeFile({ input, result }: ToolItem): Description {
  const details = result?.details;
  const path = details && 'path' in details ? details.path : textField(input, 'file_path');
  const subject = shortPath(path);
  switch (details?.kind) {
    case 'read': {
      const { startLine, lineCount } = details;
      if (details.answeredBy) return { subject, verb: 'Asked about', file: fileAt(path) };
      const whole = startLine <= 1 || lineCount === 0;
      const unit = /\.ipynb$/i.test(path) ? 'cell' : 'line';
      const note = whole ? countOf(lineCount, unit) : `${unit}s ${startLine}–${startLine + lineCount - 1}`;
      return { subject, note, file: fileAt(path, whole ? undefined : startLine) };
    }
    case 'image':
      return { subject, note: `${details.width} × ${details.height}`, file: fileAt(path) };
    case 'diff': {
      const file = fileAt(path, firstChangedLine(details.hunks));
      return { subject, file, ...(details.created && { verb: 'Created', icon: FilePlus }) };
    }
    default:
      // A relative path starts from the agent's working directory, which only a result accounts for.
      return { subject, file: path.startsWith('/') && !result?.isError ? fileAt(path) : undefined };
  }
}

/** Its diff counts the lines of one cell, so the link opens the file at its start. */
export function describeNotebookEdit({ input, result }: ToolItem): Description {
  const details = result?.details;
  const path = details?.kind === 'diff' ? details.path : textField(input, 'notebook_path');
  const mode = textField(input, 'edit_mode');
  const note = mode === 'insert' ? 'new cell' : mode === 'delete' ? 'cell deleted' : undefined;
  return { subject: shortPath(path), ...(details && { file: fileAt(path), note }) };
}

export function describeFolder(call: ToolItem): Description {
  const subject = call.callId === undefined ? '' : shortPath(textField(call.input, 'path')) || '.';
  return { subject: subject && subject.replace(/\/?$/, '/'), note: matchesNote(call, 'entry', 'entries') };
}

export function describeSearch(call: ToolItem): Description {
  const { input, name } = call;
  const scope = [shortPath(textField(input, 'path')), textField(input, 'glob')].filter((s) => s && s !== '.');
  const pattern = firstLine(textField(input, 'pattern'));
  return {
    subject: scope.length > 0 ? `${pattern} in ${scope.join(' ')}` : pattern,
    note: matchesNote(call, name === 'Glob' ? 'file' : 'result'),
  };
}

function matchesNote({ result }: ToolItem, one: string, many = `${one}s`): string | undefined {
  if (result?.details?.kind !== 'matches') return undefined;
  const { count, truncated } = result.details;
  if (count === 0) return `no ${many}`;
  return countOf(count, one, many) + (truncated ? ', cut short' : '');
}

function shortPath(path: string): string {
  if (path.startsWith(`${WORKTREES}/`)) return path.slice(WORKTREES.length + 1);
  const relative = workspacePath(path);
  return relative === '' ? '.' : (relative ?? path);
}
