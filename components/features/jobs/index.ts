import { SquareTerminal } from 'lucide-react';
import { fieldsOf } from '@/components/features/chat';
import type { Description, Feature } from '@/components/platform/feature';
import type { ToolItem } from '@/lib/transcript/items';
import { JobPanel } from './job-panel';

function describeJob({ input }: ToolItem): Description {
  const fields = new Map(fieldsOf(input));
  const id = fields.get('id') ?? [...fields.values()][0] ?? '';
  const [port, text] = [fields.get('until_port'), fields.get('until_text')];
  // A start command goes by its name.
  const subject = /^\d*$/.test(id) ? `job ${id}` : id;
  const awaited = [port && `port ${port}`, text && `“${text}”`].filter(Boolean).join(' and ');
  return { subject: awaited ? `${subject}, waiting for ${awaited}` : subject, prose: true };
}

function describeStop(call: ToolItem): Description {
  const restarts = new Map(fieldsOf(call.input)).get('restart') === 'true';
  if (!restarts) return describeJob(call);
  return { ...describeJob(call), verb: call.result && !call.result.isError ? 'Restarted' : 'Restart' };
}

export const jobsFeature = {
  tools: {
    BashOutput: { icon: SquareTerminal, verbs: ['Check', 'Checking', 'Checked'], describe: describeJob },
    KillShell: { icon: SquareTerminal, verbs: ['Stop', 'Stopping', 'Stopped'], describe: describeStop },
  },
  slots: { aboveComposer: [JobPanel] },
} satisfies Feature;
