import { childOf } from '@/components/platform/workspace/workspace-paths';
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
