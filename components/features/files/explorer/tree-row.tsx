import { clsx } from 'clsx';
import { ChevronRight, Link2 } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { TreeStatus } from '@/components/features/changes';
import { FileIcon } from '@/components/ui/file-icon';
import { InlineInput } from '@/components/ui/inline-input';
import { Spinner } from '@/components/ui/spinner';
import type { EntryRow, Row } from './rows';

export const ROW_HEIGHT = 26;

function Line({ depth, className, ...rest }: ComponentProps<'div'> & { depth: number }): ReactNode {
  return (
    <div
      style={{ height: ROW_HEIGHT, paddingLeft: 8 + depth * 14 }}
      className={clsx('mx-1 flex items-center gap-1.5 rounded pr-1', className)}
      {...rest}
    />
  );
}

function Marker({
  entry,
  expanded,
  loading,
}: Partial<Omit<EntryRow, 'entry'>> & { entry: { kind: string; name?: string } }): ReactNode {
  if (entry.kind === 'file') return <FileIcon name={entry.name ?? ''} />;
  if (loading) return <Spinner className="text-muted" />;
  return (
    <ChevronRight aria-hidden size={14} className={clsx('shrink-0 text-muted', expanded && 'rotate-90')} />
  );
}

type Props = {
  row: Row;
  id: string;
  selected: boolean;
  renaming: boolean;
  onNamed: (name: string | null) => void;
  pointer:
    | Pick<ComponentProps<'div'>, 'onClick' | 'onDoubleClick' | 'onPointerDown' | 'onDragOver'>
    | undefined;
};

export function TreeRow({ row, id, selected, renaming, onNamed, pointer }: Props): ReactNode {
  if (row.type === 'note') {
    return (
      <Line depth={row.depth} title={row.text} className="text-xs text-muted">
        <span className="truncate">{row.text}</span>
      </Line>
    );
  }
  if (row.type === 'new' || renaming) {
    const name = row.type === 'entry' ? row.entry.name : '';
    const stem = row.entry.kind === 'file' ? name.lastIndexOf('.') : 0;
    return (
      <Line depth={row.depth}>
        <Marker entry={row.entry} />
        <InlineInput
          label={name ? `New name for ${name}` : `Name of the new ${row.entry.kind}`}
          initial={name}
          selectTo={stem > 0 ? stem : undefined}
          // The list hides a row until it has measured it, and a hidden field cannot take the focus.
          className="visible -ml-1 flex-1"
          onDone={onNamed}
        />
      </Line>
    );
  }
  const { entry } = row;
  return (
    <Line
      id={id}
      role="treeitem"
      depth={row.depth}
      title={entry.path}
      aria-level={row.depth + 1}
      aria-selected={selected}
      aria-expanded={entry.kind === 'folder' ? row.expanded : undefined}
      className={clsx(
        'cursor-pointer -outline-offset-1 outline-accent select-none',
        selected ? 'bg-hover group-focus:bg-accent-soft group-focus-visible:outline' : 'hover:bg-hover/60',
      )}
      {...pointer}
    >
      <Marker entry={entry} expanded={row.expanded} loading={row.loading} />
      <span className="truncate">{entry.name}</span>
      {entry.link && <Link2 aria-label="link" size={12} className="shrink-0 text-muted" />}
      <TreeStatus path={entry.path} />
    </Line>
  );
}
