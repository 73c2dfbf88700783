import {
  BookOpen,
  Bot,
  ClipboardList,
  FileDiff,
  FilePen,
  FilePlus,
  FileText,
  Folder,
  FolderSearch,
  Globe,
  ListChecks,
  type LucideIcon,
  MessageCircleQuestion,
  MessageSquareCode,
  NotebookPen,
  Plug,
  Search,
  SquareCode,
  SquareTerminal,
  Stethoscope,
  Wrench,
} from 'lucide-react';
import type { FileReference } from '@/components/content/references';
import { mcpLabel } from '@/components/features/mcp/wording';
import { describeDiffPage, describeReview } from '@/components/features/review/call-summaries';
import { countOf, formatDuration } from '@/components/ui/format';
import type { ToolItem } from '@/lib/transcript/items';
import { fieldsOf, firstLine, textField, todosOf } from './call-input';
import { cellNote, diagnosticsNote } from '@/components/features/code-tools/code-summaries';
import { describeFile, describeFolder, describeNotebookEdit, describeSearch } from './file-summaries';
import { TEAM_DESCRIBERS } from '@/components/features/team/team-summaries';
import { describeFetch, describeWebSearch } from '@/components/features/web/web-summaries';

/** The one line that stands for a call. */
export type CallSummary = {
  icon: LucideIcon;
  verb: string;
  subject: string;
  /** Set when the subject names a file that the editor can open. */
  file?: FileReference;
  /** The subject is a sentence, not a path, pattern or command. */
  prose?: boolean;
  /** How it went, in a few words. */
  note?: string;
};

type Verbs = [plain: string, running: string, done: string];
export type Description = Pick<CallSummary, 'subject'> & Partial<CallSummary>;
export type Describer = { icon: LucideIcon; verbs: Verbs; describe: (call: ToolItem) => Description };

const edit: Describer = { icon: FilePen, verbs: ['Edit', 'Editing', 'Edited'], describe: describeFile };

const describers = new Map<string, Describer>([
  ['Read', { icon: FileText, verbs: ['Read', 'Reading', 'Read'], describe: describeFile }],
  ['Write', { icon: FilePlus, verbs: ['Write', 'Writing', 'Wrote'], describe: describeFile }],
  ['Edit', edit],
  ['MultiEdit', edit],
  ['NotebookEdit', { ...edit, icon: NotebookPen, describe: describeNotebookEdit }],
  ['WebFetch', { icon: Globe, verbs: ['Fetch', 'Fetching', 'Fetched'], describe: describeFetch }],
  [
    'WebSearch',
    {
      icon: Globe,
      verbs: ['Search the web', 'Searching the web', 'Searched the web'],
      describe: describeWebSearch,
    },
  ],
  ['Agent', { icon: Bot, verbs: ['Delegate', 'Delegating', 'Delegated'], describe: describeTask }],
  ['LS', { icon: Folder, verbs: ['List', 'Listing', 'Listed'], describe: describeFolder }],
  [
    'Glob',
    { icon: FolderSearch, verbs: ['Look for', 'Looking for', 'Looked for'], describe: describeSearch },
  ],
  ['Grep', { icon: Search, verbs: ['Search', 'Searching', 'Searched'], describe: describeSearch }],
  ['Bash', { icon: SquareTerminal, verbs: ['Run', 'Running', 'Ran'], describe: describeCommand }],
  ['BashOutput', { icon: SquareTerminal, verbs: ['Check', 'Checking', 'Checked'], describe: describeJob }],
  ['KillShell', { icon: SquareTerminal, verbs: ['Stop', 'Stopping', 'Stopped'], describe: describeJob }],
  [
    'Skill',
    { icon: BookOpen, verbs: ['Load skill', 'Loading skill', 'Loaded skill'], describe: describeSkill },
  ],
  [
    'ExecuteCode',
    { icon: SquareCode, verbs: ['Run Python', 'Running Python', 'Ran Python'], describe: describeCell },
  ],
  [
    'ReadDiff',
    {
      icon: FileDiff,
      verbs: ['Read the diff', 'Reading the diff', 'Read the diff'],
      describe: describeDiffPage,
    },
  ],
  [
    'SubmitReview',
    {
      icon: MessageSquareCode,
      verbs: ['Submit the review', 'Writing the review', 'Submitted the review'],
      describe: describeReview,
    },
  ],
  ['Diagnostics', { icon: Stethoscope, verbs: ['Check', 'Checking', 'Checked'], describe: describeCheck }],
  [
    'TodoWrite',
    { icon: ListChecks, verbs: ['Update todos', 'Updating todos', 'Updated todos'], describe: describeTodos },
  ],
  [
    'AskUserQuestion',
    { icon: MessageCircleQuestion, verbs: ['Ask', 'Asking', 'Asked'], describe: describeQuestions },
  ],
  [
    'ExitPlanMode',
    {
      icon: ClipboardList,
      verbs: ['Propose a plan', 'Proposing a plan', 'Proposed a plan'],
      describe: describePlan,
    },
  ],
  ...TEAM_DESCRIBERS,
]);

export function summarise(call: ToolItem): CallSummary {
  const describer = describers.get(call.name);
  if (!describer) {
    const [first] = fieldsOf(call.input);
    const verb = mcpLabel(call.name);
    return { icon: verb ? Plug : Wrench, verb: verb ?? call.name, subject: firstLine(first?.[1] ?? '') };
  }
  const [plain, running, done] = describer.verbs;
  const { result } = call;
  // A command that exits with an error did run; any other failed call did not do what its verb says.
  const happened =
    result && (!result.isError || result.details?.kind === 'command' || result.details?.kind === 'cell');
  const verb = happened ? done : isBusy(call) ? running : plain;
  return { icon: describer.icon, verb, ...describer.describe(call) };
}

/** Being written by the model, or running. */
export function isBusy({ callId, startedAt, result }: ToolItem): boolean {
  return callId === undefined || (startedAt !== undefined && !result);
}

function describeTask({ input }: ToolItem): Description {
  return { subject: firstLine(textField(input, 'description')), prose: true };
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

function describeJob({ input }: ToolItem): Description {
  return { subject: `job ${fieldsOf(input)[0]?.[1] ?? ''}`, prose: true };
}

function describeSkill({ input }: ToolItem): Description {
  return { subject: firstLine(`${textField(input, 'skill')} ${textField(input, 'args')}`) };
}

function describeCell(call: ToolItem): Description {
  return { subject: firstLine(textField(call.input, 'code')), note: cellNote(call) };
}

function describeCheck(call: ToolItem): Description {
  const named = call.callId === undefined || textField(call.input, 'file_path');
  return {
    ...(named ? describeFile(call) : { subject: 'changed files', prose: true }),
    note: diagnosticsNote(call),
  };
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

function describeQuestions({ approval }: ToolItem): Description {
  const [first, ...others] = approval?.questions ?? [];
  const subject =
    others.length > 0 ? countOf(others.length + 1, 'question') : firstLine(first?.question ?? '');
  return { subject, prose: true };
}

function describePlan({ input, approval }: ToolItem): Description {
  const [title = ''] = textField(input, 'plan').trim().split('\n', 1);
  const outcome = approval?.answered?.answer.decision;
  const note = outcome && (outcome === 'allow' ? 'approved' : 'not approved');
  return { subject: title.replace(/^#+\s*/, ''), prose: true, note };
}
