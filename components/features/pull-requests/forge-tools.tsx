import { ArrowUpFromLine, BookOpenText, GitPullRequest, Reply } from 'lucide-react';
import type { ReactNode } from 'react';
import { Output, Reading } from '@/components/content/output-view';
import { fieldsOf, firstLine, textField } from '@/components/features/chat';
import type { Description, ToolDisplay } from '@/components/platform/feature';
import type { ToolItem } from '@/lib/transcript/items';

export const FORGE_TOOLS: Record<string, ToolDisplay> = {
  ReadForge: {
    icon: BookOpenText,
    verbs: ['Read', 'Reading', 'Read'],
    describe: describeReading,
    body: (_call, text) => text && <Reading question="" text={text} isAnswer={false} />,
  },
  Push: {
    icon: ArrowUpFromLine,
    verbs: ['Push', 'Pushing', 'Pushed'],
    describe: () => ({ subject: 'the session’s branch', prose: true }),
  },
  OpenPullRequest: {
    icon: GitPullRequest,
    verbs: ['Open pull request', 'Opening pull request', 'Opened pull request'],
    describe: ({ input }) => ({ subject: firstLine(textField(input, 'title')), prose: true }),
    body: (call, text) => <Sent sent={textField(call.input, 'description')} outcome={text} />,
  },
  Reply: {
    icon: Reply,
    verbs: ['Reply', 'Replying', 'Replied'],
    describe: ({ input }) => ({ subject: firstLine(textField(input, 'text')), prose: true }),
    body: (call, text) => <Sent sent={textField(call.input, 'text')} outcome={text} />,
  },
};

function describeReading({ input }: ToolItem): Description {
  const { what, number, check } = Object.fromEntries(fieldsOf(input));
  const request = number ? `pull request ${number}` : 'the pull request';
  const subject =
    what === 'issue'
      ? `issue ${number ?? ''}`
      : what === 'log'
        ? `the log of ${check ?? 'a check'}`
        : request;
  return { subject: firstLine(subject), prose: true };
}

function Sent({ sent, outcome }: { sent: string; outcome: string }): ReactNode {
  return (
    <>
      {sent && <Output text={sent} />}
      {outcome && (
        <p className="px-2.5 py-1.5 text-xs whitespace-pre-line text-muted wrap-anywhere">{outcome}</p>
      )}
    </>
  );
}
