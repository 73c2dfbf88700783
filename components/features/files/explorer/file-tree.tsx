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
import { useLiveChanges } from '@/components/features/changes';
import type { EntryRow, Row } from './rows';
import { commandFor, type TreeCommand } from './tree-keys';
import { ROW_HEIGHT, TreeRow } from './tree-row';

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
