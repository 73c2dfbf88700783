// Fetches a query again when the server says that its route's answer has changed.
import type { QueryClient } from '@tanstack/react-query';
import { type ChangedRoute, liveFrame } from '@/lib/protocol/frames';
import { api, apiUrl } from './api';
import { stayConnected } from './frame-socket';

let following: Promise<void> | undefined;

/** Each connection's first frame names every route, so nothing is missed between two. */
export function followChanges(queries: QueryClient): void {
  const paths = new Set<string>();
  // While the server is away, each view finds that out for itself, and says so.
  const reach = (): Promise<unknown> =>
    api.get('/me').catch((error: unknown) => {
      for (const path of paths) void refresh(queries, { path });
      throw error;
    });
  following ??= stayConnected(apiUrl('/live', {}), liveFrame, reach, (frame) => {
    for (const route of frame.type === 'changed' ? frame.routes : []) {
      paths.add(route.path);
      void refresh(queries, route);
    }
  });
}

async function refresh(queries: QueryClient, { path, id }: ChangedRoute): Promise<void> {
  const queryKey = id === undefined ? [path] : [path, { id }];
  // An answer on its way may be from before the change. Were it cancelled, a busy route would never show one.
  const underWay = queries.getQueryCache().findAll({ queryKey, fetchStatus: 'fetching' });
  await Promise.allSettled(underWay.map(async ({ promise }) => promise));
  // A hidden tab catches up when it is shown.
  const refetchType = document.hidden ? 'none' : 'active';
  await queries.invalidateQueries({ queryKey, refetchType }, { cancelRefetch: false });
}
