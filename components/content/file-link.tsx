import { clsx } from 'clsx';
import { type ReactNode, use } from 'react';
import type { FileReference } from '@/components/platform/workspace/workspace-paths';
import { OpenFileContext } from './contexts';

type Props = { file: FileReference; className?: string; children: ReactNode };

export function FileLink({ file: { path, line }, className, children }: Props): ReactNode {
  const openFile = use(OpenFileContext);
  if (!openFile) return <span className={clsx(className, 'no-underline!')}>{children}</span>;
  return (
    <button
      type="button"
      title={`Open ${path}`}
      className={clsx(
        'relative rounded-sm text-left select-text hover:text-accent hover:underline',
        className,
      )}
      onClick={() => openFile(path, line)}
    >
      {children}
    </button>
  );
}
