import type { FileChange, FileVersion, FileVersions } from '@/lib/protocol/changes';

/** What has changed that the lines do not show. */
export function notesOn({ oldPath }: FileChange, { before, after }: FileVersions): string[] {
  const notes = oldPath ? [`Renamed from ${oldPath}.`] : [];
  const changed = (what: string, from?: string, to?: string): void => {
    if (from && to && from !== to) notes.push(`${what} changed from ${from} to ${to}.`);
  };
  const typeOf = (version: FileVersion | null): string | undefined =>
    version ? (version.kind === 'link' ? 'a link' : 'a file') : undefined;
  changed('It', typeOf(before), typeOf(after));
  if ((after ?? before)?.kind === 'link') notes.push('A symbolic link; this is its target.');
  if (after && after.executable !== (before?.executable ?? false)) {
    notes.push(after.executable ? 'Now executable.' : 'No longer executable.');
  }
  if (before?.kind === 'text' && after?.kind === 'text') {
    changed('The encoding', before.format, after.format);
    changed('Line endings', before.endings, after.endings);
  }
  if ((after ?? before)?.size === 0 && (after ?? before)?.kind === 'text') notes.push('The file is empty.');
  return notes;
}
