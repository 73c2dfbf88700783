import type { UseQueryOptions } from '@tanstack/react-query';
import type { Answer } from '@/components/platform/api';
import { type ApiQuery, apiQuery, refresh } from '@/components/platform/queries';
import type { TrustPiece } from '@/lib/protocol/trust';

export type RuleOwner =
  { layer: 'organisation' } | { layer: 'project'; id: string } | { layer: 'session'; id: string };

const ROUTES = {
  organisation: '/organisation/rules',
  project: '/projects/{id}/rules',
  session: '/sessions/{id}/rules',
} as const;

/** Where a layer's rules are. The organisation's route takes no id. */
export function placeOf(owner: RuleOwner): { route: (typeof ROUTES)[RuleOwner['layer']]; id: string } {
  return { route: ROUTES[owner.layer], id: owner.layer === 'organisation' ? '' : owner.id };
}

export function repositoryQuery(id: string): ApiQuery<'/projects/{id}/repository/rules'> {
  return apiQuery('/projects/{id}/repository/rules', { id });
}

export function trustQuery(
  id: string,
): UseQueryOptions<Answer<'get', '/projects/{id}/trust'>, Error, TrustPiece[]> {
  return { ...apiQuery('/projects/{id}/trust', { id }), select: ({ pieces }) => pieces };
}

/** A change in one layer bears on what is said of the others, and trust on a set-up and on MCP servers. */
export function refreshRules(): Promise<void> {
  return refresh(
    ...Object.values(ROUTES).flatMap((route) => [route, `${route}/review`, `${route}/test`] as const),
    '/projects/{id}/repository/rules',
    '/projects/{id}/trust',
    '/projects/{id}/setup',
    '/sessions/{id}/mcp-servers',
  );
}
