import { useSyncExternalStore } from 'react';

function onHashChange(changed: () => void): () => void {
  addEventListener('hashchange', changed);
  return () => removeEventListener('hashchange', changed);
}

/** The secret of a one-time link. In the fragment, it reaches no log and no Referer header. */
export function useLinkToken(): string {
  return useSyncExternalStore(onHashChange, () => location.hash.slice(1));
}
