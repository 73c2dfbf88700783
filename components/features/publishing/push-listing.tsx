import { ArrowUp, Check, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { StatusMark } from '@/components/features/changes';
import { Banner } from '@/components/ui/banner';
import { countOf } from '@/components/ui/format';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import type { Publication } from '@/lib/protocol/publishing';
import { Remark } from './step';

/** The commits and files that the branch has once it is pushed. */
export function Listing({ state }: { state: Publication }): ReactNode {
  const { base, commits, totalCommits, dropped, changes, totalChanges, unlisted } = state;
  if (unlisted) return <Banner tone="danger">{unlisted}</Banner>;
  if (commits.length === 0) return <Remark>No commits beyond {base}.</Remark>;
  return (
    <>
      <ul aria-label="Commits" ref={keyboardScrollable} className="max-h-40 overflow-y-auto">
        {commits.map(({ id, subject, pushed }) => (
          <li
            key={id}
            title={`${id.slice(0, 8)} ${subject}`}
            className="relative flex h-6 items-center gap-1.5"
          >
            {pushed ? (
              <Check aria-hidden size={13} className="shrink-0 text-success" />
            ) : (
              <ArrowUp aria-hidden size={13} className="shrink-0 text-accent" />
            )}
            <span className="flex-1 truncate">{subject}</span>
            <span className="sr-only">{pushed ? ', pushed' : ', not pushed'}</span>
            {dropped.includes(id) && (
              <>
                <TriangleAlert aria-hidden size={13} className="shrink-0 text-warning" />
                <span className="sr-only">, dropped from {base}</span>
              </>
            )}
          </li>
        ))}
        <More count={totalCommits - commits.length} />
      </ul>
      {dropped.length > 0 && (
        <Banner tone="warning">
          A force-push dropped {countOf(dropped.length, 'commit')} from {base}, which this branch would bring
          back. To avoid that, update, and then ask the agent to rebase without what was dropped.
        </Banner>
      )}
      <Remark>
        {countOf(totalChanges, 'file')} against {base}
      </Remark>
      {changes.length > 0 && (
        <ul aria-label="Files of the branch" ref={keyboardScrollable} className="max-h-40 overflow-y-auto">
          {changes.map(({ path, change }) => (
            <li key={path} title={path} className="flex h-6 items-center gap-2">
              <span className="flex-1 truncate">{path}</span>
              {change === 'undone' ? (
                <span className="shrink-0 text-xs text-muted">in history only</span>
              ) : (
                <StatusMark status={change} />
              )}
            </li>
          ))}
          <More count={totalChanges - changes.length} />
        </ul>
      )}
    </>
  );
}

function More({ count }: { count: number }): ReactNode {
  return count > 0 && <li className="text-xs text-muted">and {count} more</li>;
}
