// How the chat shows the tools that every agent has.
import {
  FilePen,
  FilePlus,
  FileText,
  Folder,
  FolderSearch,
  ListChecks,
  NotebookPen,
  Search,
  SquareTerminal,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { DiffView } from '@/components/content/diff-view';
import { FileContent, Matches, Output, Reading } from '@/components/content/output-view';
import { fileAt } from '@/components/content/references';
import { terminalText } from '@/components/content/terminal-text';
import type { Description, ToolDisplay } from '@/components/platform/feature';
import { ExactText } from '@/components/ui/exact-text';
import { countOf, formatDuration } from '@/components/ui/format';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import { WORKTREES } from '@/lib/text/worktrees';
import { firstChangedLine } from '@/lib/transcript/diff-lines';
import type { ToolItem } from '@/lib/transcript/items';
import { workspacePath } from '@/lib/transcript/workspace-paths';
import { TodoList } from '../todos';
import { firstLine, successOf, textField, todosOf } from './tool-display';

const edit: ToolDisplay = {
  icon: FilePen,
  verbs: ['Edit', 'Editing', 'Edited'],
  describe: describeFile,
  body: fileBody,
  opens: ({ result }) => result?.details?.kind === 'diff',
};

export const CORE_TOOLS: Record<string, ToolDisplay> = {
  Read: { icon: FileText, verbs: ['Read', 'Reading', 'Read'], describe: describeFile, body: fileBody },
  Write: { ...edit, icon: FilePlus, verbs: ['Write', 'Writing', 'Wrote'] },
  Edit: edit,
  MultiEdit: edit,
  NotebookEdit: { ...edit, icon: NotebookPen, describe: describeNotebookEdit },
  LS: { icon: Folder, verbs: ['List', 'Listing', 'Listed'], describe: describeFolder, body: fileBody },
  Glob: {
    icon: FolderSearch,
    verbs: ['Look for', 'Looking for', 'Looked for'],
    describe: describeSearch,
    body: fileBody,
  },
  Grep: {
    icon: Search,
    verbs: ['Search', 'Searching', 'Searched'],
    describe: describeSearch,
    body: fileBody,
  },
  Bash: {
    icon: SquareTerminal,
    verbs: ['Run', 'Running', 'Ran'],
    describe: describeCommand,
    body: ({ input }, text) => textField(input, 'command') && <Command input={input} output={text} />,
  },
  TodoWrite: {
    icon: ListChecks,
    verbs: ['Update todos', 'Updating todos', 'Updated todos'],
    describe: describeTodos,
    body: ({ input, result }) =>
      result && !result.isError && <TodoList todos={todosOf(input)} className="px-2.5 py-1.5" />,
  },
};

function fileBody(call: ToolItem, text: string): ReactNode {
  const details = successOf(call);
  switch (details?.kind) {
    case 'diff':
      return <DiffView id={call.key} path={workspacePath(details.path) ?? details.path} diff={details} />;
    case 'read':
      return details.answeredBy ? (
        <Reading question={textField(call.input, 'question')} text={text} isAnswer />
      ) : (
        <FileContent path={details.path} text={text} />
      );
    case 'matches':
      return details.base && details.count > 0 ? (
        <Matches text={text} base={details.base} />
      ) : (
        <Output text={text} />
      );
    default:
      return undefined;
  }
}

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
function describeNotebookEdit({ input, result }: ToolItem): Description {
  const details = result?.details;
  const path = details?.kind === 'diff' ? details.path : textField(input, 'notebook_path');
  const mode = textField(input, 'edit_mode');
  const note = mode === 'insert' ? 'new cell' : mode === 'delete' ? 'cell deleted' : undefined;
  return { subject: shortPath(path), ...(details && { file: fileAt(path), note }) };
}

function describeFolder(call: ToolItem): Description {
  const subject = call.callId === undefined ? '' : shortPath(textField(call.input, 'path')) || '.';
  return { subject: subject && subject.replace(/\/?$/, '/'), note: matchesNote(call, 'entry', 'entries') };
}

function describeSearch(call: ToolItem): Description {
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

function describeCommand({ input, result }: ToolItem): Description {
  const subject = firstLine(textField(input, 'command'));
  if (result?.details?.kind === 'job')
    return { subject, verb: 'Started', note: `job ${result.details.jobId}` };
  if (result?.details?.kind !== 'command') return { subject };
  const { exitCode, durationMs, timedOut } = result.details;
  const ending = timedOut
    ? 'timed out'
    : exitCode === null
      ? 'stopped'
      : exitCode !== 0 && `exit ${exitCode}`;
  const notes = [ending, durationMs >= 1000 && formatDuration(durationMs)];
  return { subject, note: notes.filter(Boolean).join(' · ') };
}

function Command({ input, output }: { input: unknown; output: string }): ReactNode {
  const description = textField(input, 'description');
  const printed = terminalText(output);
  return (
    <>
      <pre
        ref={keyboardScrollable}
        className="max-h-40 overflow-y-auto px-2.5 py-1.5 text-xs/5 whitespace-pre-wrap wrap-anywhere"
      >
        {description && <span className="block text-muted"># {description}</span>}
        <span className="text-muted select-none">$ </span>
        <ExactText text={textField(input, 'command')} />
      </pre>
      {printed && <Output text={printed} fromEnd />}
    </>
  );
}

function describeTodos({ input }: ToolItem): Description {
  const todos = todosOf(input);
  const done = todos.filter((todo) => todo.status === 'completed').length;
  return {
    subject: todos.find((todo) => todo.status === 'in_progress')?.content ?? '',
    prose: true,
    note: todos.length > 0 ? `${done} of ${todos.length} done` : undefined,
  };
}
