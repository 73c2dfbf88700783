import { ClipboardList, ListPlus, ListTodo, type LucideIcon, Power, Send, UserPlus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Markdown } from '@/components/content/markdown';
import { Output } from '@/components/content/output-view';
import { fieldsOf, firstLine, textField } from '@/components/features/chat';
import type { Description, ToolDisplay } from '@/components/platform/feature';
import { withoutMarks } from '@/components/ui/format';
import { textOf } from '@/lib/protocol/content';
import { EVERYONE } from '@/lib/protocol/team';
import { withoutFrames } from '@/lib/text/material';
import type { ToolItem } from '@/lib/transcript/items';

const PROSE_FIELDS = ['description', 'prompt', 'message', 'plan', 'feedback', 'reason'];

const STATUS_VERBS = new Map([
  ['in_progress', 'Claimed task'],
  ['completed', 'Completed task'],
  ['pending', 'Put back task'],
  ['cancelled', 'Cancelled task'],
  ['deleted', 'Cancelled task'],
]);

function tool(
  name: string,
  icon: LucideIcon,
  verbs: ToolDisplay['verbs'],
  describe: (call: ToolItem) => Description,
): [string, ToolDisplay] {
  return [name, { icon, verbs, describe: (call) => ({ prose: true, ...describe(call) }), body }];
}

export const TEAM_TOOLS = Object.fromEntries([
  tool('TaskCreate', ListPlus, ['Add task', 'Adding task', 'Added task'], describeNewTask),
  tool('TaskUpdate', ListTodo, ['Update task', 'Updating task', 'Updated task'], describeUpdate),
  tool('TaskGet', ListTodo, ['Read task', 'Reading task', 'Read task'], (call) => ({
    subject: taskOf(call),
  })),
  tool('TaskList', ListTodo, ['Read the board', 'Reading the board', 'Read the board'], () => ({
    subject: '',
  })),
  tool('SpawnTeammate', UserPlus, ['Start teammate', 'Starting teammate', 'Started teammate'], (call) => ({
    subject: [line(call, 'name'), line(call, 'role')].filter(Boolean).join(', '),
    note: isSet(call, 'planRequired') ? 'plans first' : undefined,
  })),
  tool('SendMessage', Send, ['Write to', 'Writing to', 'Wrote to'], (call) => {
    const to = line(call, 'to');
    return { subject: to && `${to === EVERYONE ? 'everyone' : to}: ${line(call, 'message')}` };
  }),
  tool('SubmitPlan', ClipboardList, ['Submit a plan', 'Submitting a plan', 'Submitted a plan'], (call) => ({
    subject: line(call, 'plan'),
  })),
  tool('AnswerPlan', ClipboardList, ['Answer a plan', 'Answering a plan', 'Answered a plan'], (call) => ({
    subject: line(call, 'feedback'),
    ...verbIfDone(call, isSet(call, 'approve') ? 'Approved a plan' : 'Sent a plan back'),
  })),
  tool('RequestShutdown', Power, ['Ask', 'Asking', 'Asked'], (call) => ({
    subject: line(call, 'name') && `${line(call, 'name')} to shut down`,
  })),
  tool('AnswerShutdown', Power, ['Answer the lead', 'Answering the lead', 'Answered the lead'], (call) => ({
    subject: line(call, 'reason'),
    ...verbIfDone(call, `${isSet(call, 'approve') ? 'Agreed' : 'Declined'} to shut down`),
  })),
]);

/** What the call has for another agent to read, and the answer that it got. */
function body({ input }: ToolItem, answer: string): ReactNode {
  const prose = PROSE_FIELDS.map((name) => textField(input, name)).find(Boolean);
  return (
    <>
      {prose && <Markdown text={prose} className="max-h-80 overflow-y-auto px-2.5 py-1.5" />}
      {answer && <Output text={withoutFrames(answer)} />}
    </>
  );
}

function describeNewTask(call: ToolItem): Description {
  const id = call.result && /^Created (#\d+ )/.exec(textOf(call.result.content))?.[1];
  const after = valuesOf(call, 'blockedBy').map(numbered);
  return {
    subject: (id ?? '') + line(call, 'subject'),
    note: id && after.length > 0 && after.length <= 3 ? `after ${after.join(' ')}` : undefined,
  };
}

function describeUpdate(call: ToolItem): Description {
  // With an owner, a status only keeps the task for that teammate.
  const owner = line(call, 'owner');
  const status = line(call, 'status');
  const verb = owner && status !== 'completed' ? undefined : STATUS_VERBS.get(status);
  return { subject: taskOf(call) + (owner && ` for ${owner}`), ...verbIfDone(call, verb) };
}

function verbIfDone({ result }: ToolItem, verb: string | undefined): { verb?: string } {
  return verb && result && !result.isError ? { verb } : {};
}

function line({ input }: ToolItem, name: string): string {
  return withoutMarks(firstLine(textField(input, name)));
}

/** Models write ids and flags as text or not, and alone or in a list. */
function valuesOf({ input }: ToolItem, name: string): string[] {
  return fieldsOf(input).flatMap(([field, value]) => (field === name && value !== '[]' ? [value] : []));
}

function isSet(call: ToolItem, name: string): boolean {
  return valuesOf(call, name).includes('true');
}

function taskOf(call: ToolItem): string {
  return valuesOf(call, 'taskId').map(numbered).join(' ');
}

function numbered(id: string): string {
  return `#${firstLine(id).replace(/^#/, '')}`;
}
