import { clsx } from 'clsx';
import { FileDiff, MessageSquareCode } from 'lucide-react';
import type { ReactNode } from 'react';
import { FileLink } from '@/components/content/file-link';
import { Markdown } from '@/components/content/markdown';
import { Output } from '@/components/content/output-view';
import { fileAt } from '@/components/content/references';
import { successOf, textField } from '@/components/features/chat';
import type { Description, ToolDisplay } from '@/components/platform/feature';
import { countOf } from '@/components/ui/format';
import { type Finding, placeOf, type ReviewDetails } from '@/lib/protocol/review';
import { withHiddenRevealed } from '@/lib/text/hidden-characters';
import { unframed } from '@/lib/text/material';
import type { ToolItem } from '@/lib/transcript/items';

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

const PILL = 'rounded-sm px-1.5 text-xs/5 font-medium';
const SEVERITIES = {
  high: { rank: 0, label: 'High', tone: 'bg-danger-soft text-danger' },
  medium: { rank: 1, label: 'Medium', tone: 'bg-warning-soft text-warning' },
  low: { rank: 2, label: 'Low', tone: 'bg-hover text-muted' },
};

export function Findings({ review: { summary, findings, labels } }: { review: ReviewDetails }): ReactNode {
  const gravestFirst = findings.toSorted((a, b) => SEVERITIES[a.severity].rank - SEVERITIES[b.severity].rank);
  return (
    <section aria-label="Review" className="divide-y">
      <div className="px-2.5 py-1.5">
        <Markdown text={summary} />
        {labels.length > 0 && (
          <ul aria-label="Labels" className="my-1 flex flex-wrap gap-1">
            {labels.map((label) => (
              <li key={label} className={clsx(PILL, 'bg-accent-soft text-accent')}>
                {label}
              </li>
            ))}
          </ul>
        )}
      </div>
      {findings.length === 0 ? (
        <p className="px-2.5 py-1.5 text-muted">No findings.</p>
      ) : (
        <ul aria-label="Findings" className="divide-y">
          {gravestFirst.map((finding, index) => (
            <FindingRow key={index} finding={finding} />
          ))}
        </ul>
      )}
    </section>
  );
}

function FindingRow({ finding }: { finding: Finding }): ReactNode {
  const { path, line, startLine = line, side, severity, comment } = finding;
  const { label, tone } = SEVERITIES[severity];
  // A removed line's number belongs to a version that the editor does not show.
  const file = fileAt(path, side === 'new' ? startLine : undefined);
  return (
    <li className="px-2.5 pt-2 pb-1">
      <p className="flex items-baseline gap-2">
        <span className={clsx(PILL, 'shrink-0', tone)}>{label}</span>
        {file && (
          <FileLink file={file} className="min-w-0 font-mono text-xs text-accent wrap-anywhere">
            {withHiddenRevealed(placeOf(finding))}
          </FileLink>
        )}
        {side === 'old' && <span className="text-xs text-muted">removed</span>}
      </p>
      <Markdown text={comment} />
    </li>
  );
}
