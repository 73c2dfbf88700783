import { parentOf } from '@/components/platform/workspace/workspace-paths';
import type { Entry, EntryRow } from './rows';

export type TreeCommand = {
  action: 'select' | 'expand' | 'collapse' | 'preview' | 'open' | 'rename' | 'delete';
  entry: Entry;
};
type Key = Pick<KeyboardEvent, 'key' | 'ctrlKey' | 'metaKey' | 'altKey'>;

/** What a key means in the tree, after the WAI-ARIA tree pattern. */
export function commandFor(
  event: Key,
  rows: EntryRow[],
  selected: string | undefined,
): TreeCommand | undefined {
  const index = rows.findIndex(({ entry }) => entry.path === selected);
  const row = rows[index];
  const on = (action: TreeCommand['action'], target = row): TreeCommand | undefined =>
    target && { action, entry: target.entry };
  const select = (target: EntryRow | undefined): TreeCommand | undefined => target && on('select', target);

  // A Mac laptop has no Delete key.
  if (event.metaKey && event.key === 'Backspace') return on('delete');
  if (event.ctrlKey || event.metaKey || event.altKey) return undefined;
  switch (event.key) {
    case 'ArrowDown':
      return select(rows[index + 1]);
    case 'ArrowUp':
      return select(rows[Math.max(0, index - 1)]);
    case 'Home':
      return select(rows[0]);
    case 'End':
      return select(rows.at(-1));
    case 'ArrowRight':
      if (row?.entry.kind !== 'folder') return undefined;
      return row.expanded
        ? select(rows.find(({ entry }) => parentOf(entry.path) === selected))
        : on('expand');
    case 'ArrowLeft':
      return row?.expanded
        ? on('collapse')
        : select(rows.find(({ entry }) => entry.path === parentOf(selected ?? '')));
    case 'Enter':
    case ' ':
      return row?.entry.kind === 'folder' ? on(row.expanded ? 'collapse' : 'expand') : on('open');
    case 'F2':
      return on('rename');
    case 'Delete':
      return on('delete');
    default: {
      if (event.key.length > 1) return undefined;
      const fromHere = [...rows.slice(index + 1), ...rows.slice(0, index + 1)];
      return select(
        fromHere.find(({ entry }) => entry.name.toLowerCase().startsWith(event.key.toLowerCase())),
      );
    }
  }
}
