import { useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { ancestorsOf } from '@/components/platform/workspace/workspace-paths';
import type { ChangeList, FileChange } from '@/lib/protocol/changes';
import { changeListQuery } from './changes-api';

const STATUS_TONES: Record<FileChange['status'], string> = {
  added: 'text-success',
  modified: 'text-warning',
  deleted: 'text-danger',
  renamed: 'text-accent',
};

/** A status as git's letter. */
export function StatusMark({ status }: Pick<FileChange, 'status'>): ReactNode {
  return (
    <span
      className={clsx(
        'relative w-3 shrink-0 text-center font-mono text-xs font-semibold',
        STATUS_TONES[status],
      )}
    >
      <span aria-hidden>{status.charAt(0).toUpperCase()}</span>
      <span className="sr-only">{status}</span>
    </span>
  );
}

type Statuses = Map<string, FileChange['status'] | 'within'>;

/** Worked out once for a list, not once for each row. */
const known = new WeakMap<ChangeList, Statuses>();

function statusesOf(list: ChangeList): Statuses {
  const statuses: Statuses =
    known.get(list) ??
    new Map([
      ...list.files.flatMap(({ path }) => ancestorsOf(path)).map((folder) => [folder, 'within'] as const),
      ...list.files.map(({ path, status }) => [path, status] as const),
    ]);
  known.set(list, statuses);
  return statuses;
}

/** A row's git status, from the list that its tree keeps fresh. */
export function TreeStatus({ path }: { path: string }): ReactNode {
  const { data: status } = useQuery({
    ...changeListQuery(useWorkspace().sessionId, 'uncommitted'),
    enabled: false,
    select: (list) => statusesOf(list).get(path),
  });
  if (!status) return null;
  return (
    <span className="relative mr-1 ml-auto flex w-3 shrink-0 justify-center">
      {status === 'within' ? (
        <span className="size-1.5 rounded-full bg-warning">
          <span className="sr-only">has changes</span>
        </span>
      ) : (
        <StatusMark status={status} />
      )}
    </span>
  );
}
