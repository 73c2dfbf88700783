import { clsx } from 'clsx';
import { ChevronRight, FolderOpen, Link2 } from 'lucide-react';
import {
  type ComponentProps,
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useId,
  useRef,
} from 'react';
import { VList, type VListHandle } from 'virtua';
import { TreeStatus, useLiveChanges } from '@/components/features/changes';
import { useSession } from '@/components/platform/session/session';
import { EmptyState, ErrorState } from '@/components/ui/empty-state';
import { FileIcon } from '@/components/ui/file-icon';
import { InlineInput } from '@/components/ui/inline-input';
import { Loading, Spinner } from '@/components/ui/spinner';
import { commandFor, type EntryRow, type Row, type TreeCommand } from './rows';

type Props = Omit<ComponentProps<'div'>, 'children'> & {
  rows: Row[];
  selected: string | undefined;
  renaming: string | undefined;
  onCommand: (command: TreeCommand) => void;
  onDeselect: () => void;
  onNamed: (name: string | null) => void;
};

/** Draws only the rows in view. The tree itself keeps the focus, since a row may be scrolled out of existence. */
export function FileTree({
  rows,
  selected,
  renaming,
  onCommand,
  onDeselect,
  onNamed,
  ...rest
}: Props): ReactNode {
  // For the git status in its rows.
  useLiveChanges('uncommitted');
  const id = useId();
  const list = useRef<VListHandle>(null);
  const adding = rows.findIndex((row) => row.type === 'new');
  const current = adding >= 0 ? adding : rows.findIndex((row) => row.key === selected);

  const currentKey = rows[current]?.key;
  const scrollToCurrent = useEffectEvent(() => list.current?.scrollToIndex(current, { align: 'nearest' }));
  useEffect(() => {
    if (currentKey !== undefined) scrollToCurrent();
  }, [currentKey]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const command = commandFor(
      event,
      rows.filter((row) => row.type === 'entry'),
      selected,
    );
    if (!command) return;
    event.preventDefault();
    onCommand(command);
  };
  const pointerFor = ({ entry, expanded }: EntryRow): ComponentProps<typeof TreeRow>['pointer'] => ({
    onPointerDown: () => onCommand({ action: 'select', entry }),
    onDragOver: () => onCommand({ action: 'select', entry }),
    onClick: () =>
      onCommand({ action: entry.kind === 'file' ? 'preview' : expanded ? 'collapse' : 'expand', entry }),
    onDoubleClick: () => entry.kind === 'file' && onCommand({ action: 'open', entry }),
  });

  return (
    <div
      {...rest}
      role="tree"
      tabIndex={0}
      aria-label="Files"
      aria-activedescendant={current >= 0 && adding < 0 ? `${id}-${current}` : undefined}
      className={`group min-h-0 flex-1 py-1 -outline-offset-2 ${current >= 0 ? 'outline-none' : ''}`}
      onKeyDown={onKeyDown}
      // Runs before a row's own handler, so only a press on the empty space leaves nothing selected.
      onPointerDownCapture={(event) => event.target instanceof HTMLInputElement || onDeselect()}
      onDragOverCapture={onDeselect}
    >
      <VList ref={list} data={rows} itemSize={ROW_HEIGHT} keepMounted={current >= 0 ? [current] : []}>
        {(row, index) => (
          <TreeRow
            key={row.key}
            row={row}
            id={`${id}-${index}`}
            selected={row.key === selected}
            renaming={row.key === renaming}
            onNamed={onNamed}
            pointer={row.type === 'entry' ? pointerFor(row) : undefined}
          />
        )}
      </VList>
    </div>
  );
}

const ROW_HEIGHT = 26;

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

type TreeRowProps = {
  row: Row;
  id: string;
  selected: boolean;
  renaming: boolean;
  onNamed: (name: string | null) => void;
  pointer:
    | Pick<ComponentProps<'div'>, 'onClick' | 'onDoubleClick' | 'onPointerDown' | 'onDragOver'>
    | undefined;
};

function TreeRow({ row, id, selected, renaming, onNamed, pointer }: TreeRowProps): ReactNode {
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

export function NoFiles({
  empty,
  error,
  onRetry,
}: {
  empty: boolean;
  error?: Error | null;
  onRetry: () => unknown;
}): ReactNode {
  const starting = useSession((view) => view.state?.sandbox.phase === 'starting');
  if (error) return <ErrorState title="The files could not be listed" error={error} onRetry={onRetry} />;
  if (!empty) return <Loading label={starting ? 'Starting the sandbox…' : 'Loading files…'} />;
  return (
    <EmptyState icon={FolderOpen} title="No files yet">
      Create one, drop some here, or ask the agent to.
    </EmptyState>
  );
}
