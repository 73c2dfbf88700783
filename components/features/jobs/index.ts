import { SquareTerminal } from 'lucide-react';
import { fieldsOf } from '@/components/features/chat';
import type { Description, Feature } from '@/components/platform/feature';
import type { ToolItem } from '@/lib/transcript/items';
import { JobPanel } from './job-panel';

function describeJob({ input }: ToolItem): Description {
  return { subject: `job ${fieldsOf(input)[0]?.[1] ?? ''}`, prose: true };
}

export const jobsFeature = {
  tools: {
    BashOutput: { icon: SquareTerminal, verbs: ['Check', 'Checking', 'Checked'], describe: describeJob },
    KillShell: { icon: SquareTerminal, verbs: ['Stop', 'Stopping', 'Stopped'], describe: describeJob },
  },
  slots: { aboveComposer: [JobPanel] },
} satisfies Feature;
