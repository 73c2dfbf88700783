import { lazy, type ReactNode, Suspense } from 'react';
import { Loading } from '@/components/ui/spinner';
import type { DiffProps } from './monaco-diff';

const MonacoDiff = lazy(async () => ({ default: (await import('./monaco-diff')).MonacoDiff }));

/** Two texts of one file, read-only, filling its parent. Monaco loads when this is first shown. */
export function DiffEditor(props: DiffProps): ReactNode {
  return (
    <Suspense fallback={<Loading label="Comparing…" />}>
      <MonacoDiff {...props} />
    </Suspense>
  );
}
