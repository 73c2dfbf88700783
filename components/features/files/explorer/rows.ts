import { childOf, parentOf } from '@/components/platform/workspace/workspace-paths';
import type { FolderEntry, FolderListing } from '@/lib/protocol/files';

export type Entry = FolderEntry & { path: string };
export type NewEntry = { folder: string; kind: FolderEntry['kind'] };
export type Listing = { data?: FolderListing; error: Error | null };

export type EntryRow = { type: 'entry'; entry: Entry; expanded: boolean; loading: boolean };
export type Row = { key: string; depth: number } & (
  | EntryRow
  | { type: 'new'; entry: NewEntry }
  | { type: 'note'; text: string }
);

/** The tree as the flat list that is drawn. A folder is expanded if `listings` has it. */
export function rowsOf(listings: Map<string, Listing>, adding?: NewEntry, folder = '', depth = 0): Row[] {
  const { data, error } = listings.get(folder) ?? {};
  const rows = (data?.entries ?? []).flatMap((found): Row[] => {
    if (found.name === '.git') return [];
    const entry = { ...found, path: childOf(folder, found.name) };
    const inside = entry.kind === 'folder' ? listings.get(entry.path) : undefined;
    const loading = inside !== undefined && !inside.data && !inside.error;
    const row: Row = {
      type: 'entry',
      key: entry.path,
      depth,
      entry,
      expanded: inside !== undefined,
      loading,
    };
    return inside ? [row, ...rowsOf(listings, adding, entry.path, depth + 1)] : [row];
  });

  // No path holds two slashes in a row, so these keys are free.
  if (adding?.folder === folder) rows.unshift({ type: 'new', key: `${folder}//new`, depth, entry: adding });
  const note = data?.truncated
    ? `Only the first ${data.entries.length} entries are shown`
    : !data && error?.message;
  if (note) rows.push({ type: 'note', key: `${folder}//note`, depth, text: note });
  return rows;
}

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
