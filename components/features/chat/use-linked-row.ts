import { useQuery } from '@tanstack/react-query';
import { useSearchParams } from 'next/navigation';
import { useEffect, useMemo } from 'react';
import { api } from '@/components/platform/api';
import { routeKey } from '@/components/platform/queries';
import { useSession, useSessionClient } from '@/components/platform/session/session';
import { MAIN_AGENT } from '@/lib/protocol/events';
import type { Teammate } from '@/lib/protocol/team';
import { findRow } from '@/lib/transcript/find-row';
import { seqOf } from '@/lib/transcript/items';

export function useLinkedSeq(): number {
  return Number(useSearchParams().get('seq'));
}

/** The teammate whose conversation holds the linked event: null if none does, and nothing until that is known. */
export function useLinkedTeammate(): Teammate | null | undefined {
  const seq = useLinkedSeq();
  const teamId = useSession(({ state }) => (state?.team ? state.id : ''));
  const enabled = teamId !== '' && Number.isInteger(seq) && seq >= 1;
  const { data, isError } = useQuery({
    queryKey: routeKey('/sessions/{id}/events', { id: teamId }, 'teammate at', seq),
    async queryFn() {
      const [{ events }, { teammates }] = await Promise.all([
        api.get('/sessions/{id}/events', { id: teamId, query: { after: seq - 1, limit: 1 } }),
        api.get('/sessions/{id}/team', { id: teamId }),
      ]);
      return teammates.find(({ id }) => id === events[0]?.agentId) ?? null;
    },
    enabled,
    staleTime: 'static',
  });
  return enabled && !isError ? data : null;
}

/** The row of the event that the address names as `?seq=N`. Earlier pages are loaded until it is among them. */
export function useLinkedRow(): { key: string; index: number } | undefined {
  const client = useSessionClient();
  const seq = useLinkedSeq();
  const teammate = useLinkedTeammate();
  const { items, lastSeq, agentId } = useSession((view) => view.transcript);
  const earlier = useSession((view) => view.earlier);
  const isHere = teammate !== undefined && (teammate?.id ?? MAIN_AGENT) === agentId;
  const linked = isHere && Number.isInteger(seq) && seq >= 1 && seq <= lastSeq;
  const [first] = items;
  const loaded = earlier === 'none' || (first !== undefined && seqOf(first) <= seq);

  useEffect(() => {
    if (linked && !loaded && earlier === 'available') void client.loadEarlier();
  }, [client, linked, loaded, earlier, first]);

  return useMemo(() => {
    const index = linked && loaded ? findRow(items, seq) : -1;
    const item = items[index];
    return item && { key: item.key, index };
  }, [linked, loaded, items, seq]);
}
