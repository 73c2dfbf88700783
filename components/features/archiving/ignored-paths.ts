import { useQuery } from '@tanstack/react-query';
import { apiQuery } from '@/components/platform/queries';
import type { IgnoredPaths } from '@/lib/protocol/sessions';

const MAX_NAMED = 5;

/** Nothing while it loads, or if the workspace cannot be read. */
export function useIgnoredPaths(sessionId: string): IgnoredPaths | undefined {
  return useQuery({
    ...apiQuery('/sessions/{id}/ignored', { id: sessionId }),
    gcTime: 0,
    retry: false,
  }).data;
}

export function namePaths(...lists: IgnoredPaths['files'][]): string {
  const named = lists.flatMap(({ paths }) => paths.slice(0, MAX_NAMED));
  const more = lists.reduce((sum, { total }) => sum + total, 0) - named.length;
  return new Intl.ListFormat('en').format(more > 0 ? [...named, `${more} more`] : named);
}

/** The sentence about what an archive leaves out. */
export function notArchived(ignored: IgnoredPaths | undefined): string {
  if (ignored?.folders.total === 0) return 'An archive leaves out the sandbox’s home folder.';
  const names = ignored ? `: ${namePaths(ignored.folders)}` : ', such as node_modules';
  return `An archive leaves out the sandbox’s home folder and the folders that git ignores${names}.`;
}
