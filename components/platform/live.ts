// Fetches a query again when the server says that its route's answer has changed.
import { type ChangedRoute, liveFrame } from '@/lib/protocol/frames';
import { api, apiUrl } from './api';
import { stayConnected } from './frame-socket';
import { refreshInTurn } from './queries';

let following: Promise<void> | undefined;

/** Each connection's first frame names every route, so nothing is missed between two. */
export function followChanges(): void {
  const paths = new Set<string>();
  // While the server is away, each view finds that out for itself, and says so.
  const reach = (): Promise<unknown> =>
    api.get('/me').catch((error: unknown) => {
      for (const path of paths) refetch({ path });
      throw error;
    });
  following ??= stayConnected(apiUrl('/live', {}), liveFrame, reach, (frame) => {
    for (const route of frame.type === 'changed' ? frame.routes : []) {
      paths.add(route.path);
      refetch(route);
    }
  });
}

function refetch({ path, id }: ChangedRoute): void {
  // A hidden tab catches up when it is shown.
  void refreshInTurn(id === undefined ? [path] : [path, { id }], document.hidden ? 'none' : 'active');
}
