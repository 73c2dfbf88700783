import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { countOf } from '@/components/ui/format';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import type { ChangesSince } from '@/lib/protocol/checkpoints';

const MAX_ROWS = 200;

/** What a rewind does about each kind of change. */
const EFFECTS = {
  added: { label: 'Remove', tone: 'text-danger' },
  modified: { label: 'Revert', tone: 'text-muted' },
  deleted: { label: 'Restore', tone: 'text-success' },
};
const REASONS = {
  ignored: 'Ignored',
  large: 'Too large',
  repository: 'Repository',
  unreadable: 'Unreadable',
};

const MERGES = {
  closes: 'The merge that is open is abandoned.',
  reopens: 'The merge that was open then is opened again.',
};

export function FilesPreview({ changes }: { changes: ChangesSince }): ReactNode {
  const { files, total, uncovered, conflicts, keepsMerged, merge } = changes;
  return (
    <div className="flex flex-col gap-1.5">
      <p>
        {total === 0 ? 'No file changes.' : `${countOf(total, 'file changes', 'files change')}.`}
        {keepsMerged && " Other people's work that was merged since stays."}
        {merge && ` ${MERGES[merge]}`}
      </p>
      {total > 0 && (
        <PathList
          label="Files that change"
          total={total}
          rows={files.map(({ path, change }) => ({ path, ...EFFECTS[change] }))}
        />
      )}
      {conflicts.length > 0 && (
        <>
          <p>
            These conflict with merged work. Text gets conflict markers, and other files keep the merged
            version.
          </p>
          <PathList
            label="Conflicts"
            total={conflicts.length}
            rows={conflicts.map((path) => ({ path, label: 'Conflict', tone: 'text-danger' }))}
          />
        </>
      )}
      <details className="text-xs text-muted">
        <summary className="w-fit cursor-pointer rounded-sm py-1 hover:text-ink">
          Not covered{uncovered.length > 0 && ` (${uncovered.length})`}
        </summary>
        <p className="mb-1.5">
          Ignored folders, new or large ignored files, very large files and nested repositories stay as they
          are.
        </p>
        {uncovered.length > 0 && (
          <PathList
            label="Not covered"
            total={uncovered.length}
            rows={uncovered.map(({ path, reason }) => ({ path, label: REASONS[reason], tone: 'text-muted' }))}
          />
        )}
      </details>
    </div>
  );
}

type Row = { path: string; label: string; tone: string };

function PathList({ label, rows, total }: { label: string; rows: Row[]; total: number }): ReactNode {
  const shown = rows.slice(0, MAX_ROWS);
  return (
    <ul
      aria-label={label}
      ref={keyboardScrollable}
      className="max-h-52 overflow-y-auto rounded-md border bg-panel px-2.5 py-1 text-xs"
    >
      {shown.map((row) => (
        <li key={row.path} className="flex justify-between gap-3 py-0.5">
          <span className="min-w-0 font-mono text-ink wrap-anywhere">{row.path}</span>
          <span className={clsx('shrink-0', row.tone)}>{row.label}</span>
        </li>
      ))}
      {total > shown.length && <li className="py-0.5 text-muted">and {total - shown.length} more</li>}
    </ul>
  );
}
