import { FileDiff, MessageSquareCode } from 'lucide-react';
import { Output } from '@/components/content/output-view';
import { successOf, textField } from '@/components/features/chat';
import type { Description, ToolDisplay } from '@/components/platform/feature';
import { countOf } from '@/components/ui/format';
import { unframed } from '@/lib/text/material';
import type { ToolItem } from '@/lib/transcript/items';
import { Findings } from './findings';

/** For a call whose result may be a review. */
export const SHOWS_FINDINGS: Pick<ToolDisplay, 'body' | 'opens'> = {
  body(call) {
    const details = successOf(call);
    return details?.kind === 'review' && <Findings review={details} />;
  },
  opens: ({ result }) => result?.details?.kind === 'review',
};

export const REVIEW_TOOLS: Record<string, ToolDisplay> = {
  ReadDiff: {
    icon: FileDiff,
    verbs: ['Read the diff', 'Reading the diff', 'Read the diff'],
    describe: describeDiffPage,
    body: (call, text) => successOf(call)?.kind === 'diff-page' && <Output text={unframed(text).text} />,
  },
  SubmitReview: {
    icon: MessageSquareCode,
    verbs: ['Submit the review', 'Writing the review', 'Submitted the review'],
    describe: describeReview,
    ...SHOWS_FINDINGS,
  },
};

function describeDiffPage({ input, result }: ToolItem): Description {
  const count = result?.details?.kind === 'diff-page' ? result.details.finished.length : 0;
  return { subject: textField(input, 'path'), note: count > 0 ? countOf(count, 'file') : undefined };
}

function describeReview({ result }: ToolItem): Description {
  const count = result?.details?.kind === 'review' ? result.details.findings.length : 0;
  return { subject: '', note: count > 0 ? countOf(count, 'finding') : undefined };
}
