import type { QueryClient, UseQueryOptions } from '@tanstack/react-query';
import { api } from '@/components/platform/api';
import { type RepositoryRules, repositoryRules } from '@/lib/protocol/rules';
import { trustList, type TrustPiece } from '@/lib/protocol/trust';

export type RuleOwner =
  { layer: 'organisation' } | { layer: 'project'; id: string } | { layer: 'session'; id: string };

export function rulesPath(owner: RuleOwner): string {
  return owner.layer === 'organisation' ? '/organisation/rules' : `/${owner.layer}s/${owner.id}/rules`;
}

export function repositoryQuery(projectId: string): UseQueryOptions<RepositoryRules> {
  const path = `/projects/${projectId}/repository/rules`;
  return { queryKey: ['rules', path], queryFn: () => api.get(path, repositoryRules) };
}

export function trustQuery(projectId: string): UseQueryOptions<TrustPiece[]> {
  const path = `/projects/${projectId}/trust`;
  return { queryKey: ['rules', path], queryFn: async () => (await api.get(path, trustList)).pieces };
}

/** A change in one layer bears on what is said of the others, so every query about rules shares this key. */
export function refreshRules(queries: QueryClient): Promise<void> {
  return queries.invalidateQueries({ queryKey: ['rules'] });
}
