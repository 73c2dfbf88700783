import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { FileLink } from '@/components/content/file-link';
import { Markdown } from '@/components/content/markdown';
import { fileAt } from '@/components/content/references';
import { type Finding, placeOf, type ReviewDetails } from '@/lib/protocol/review';
import { withHiddenRevealed } from '@/lib/text/hidden-characters';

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
        <Markdown text={summary} streaming={false} />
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
      <Markdown text={comment} streaming={false} />
    </li>
  );
}
