import { useEffect, useEffectEvent } from 'react';
import { useSessionClient } from './session';

/** Watches folders, and reports the paths at or below which something may have changed (`''`: anywhere). */
export function useFileChanges(
  folders: readonly string[],
  listener: (paths: readonly string[]) => void,
): void {
  const client = useSessionClient();
  const report = useEffectEvent(listener);

  useEffect(() => client.watchFolders(folders), [client, folders]);
  useEffect(() => client.onFilesChanged(({ paths, all }) => report(all ? [''] : paths)), [client]);
  useEffect(
    () =>
      // A watch can miss changes while it starts, and a read fails while the sandbox does.
      client.store.subscribe(({ state }, { state: before }) => {
        const started = state?.sandbox.phase === 'running' && before?.sandbox.phase !== 'running';
        const turnEnded = before?.status === 'running' && state?.status !== 'running';
        if (started || turnEnded) report(['']);
      }),
    [client],
  );
}
