import type { UseQueryResult } from '@tanstack/react-query';
import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { countOf } from '@/components/ui/format';
import type { FileDiagnostics } from '@/lib/protocol/diagnostics';

type Props = { diagnostics: UseQueryResult<FileDiagnostics>; onShow: (line: number) => void };

/** How the check of the open file stands, so that a file without marks is not taken for a clean one. */
export function ProblemCount({ diagnostics, onShow }: Props): ReactNode {
  const { data, error, isLoading } = diagnostics;
  if (isLoading) return <span>Checking…</span>;
  if (error) {
    return (
      <button
        type="button"
        title={error.message}
        className="hover:underline"
        onClick={() => void diagnostics.refetch()}
      >
        Not checked. Try again
      </button>
    );
  }
  if (!data?.hash) return null;
  const [first] = data.problems;
  if (!first) return <span>No problems</span>;
  return (
    <button
      type="button"
      title="Go to the first. F8 goes to the next"
      className={clsx('hover:underline', first.severity === 'error' ? 'text-danger' : 'text-warning')}
      onClick={() => onShow(first.line)}
    >
      {countOf(data.total, 'problem')}
    </button>
  );
}
