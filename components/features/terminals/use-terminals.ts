import { useMutation } from '@tanstack/react-query';
import { useEffect, useEffectEvent, useState } from 'react';
import { z } from 'zod';
import { api, apiUrl } from '@/components/platform/api';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { toastError } from '@/components/ui/toast';
import type { Terminal } from '@/lib/protocol/terminals';

/** The screen gives the real size as soon as it is drawn. */
const FIRST_SIZE = { columns: 80, rows: 24 };

/** `lost` says why its shell is gone. The tab stays, with what it showed. */
export type TerminalTab = Terminal & { lost?: string };

type Terminals = {
  tabs: TerminalTab[];
  active?: TerminalTab;
  starting: boolean;
  error: Error | null;
  pathOf: (id: string) => string;
  select: (id: string) => void;
  /** Starts a shell, in place of the tab that is named. */
  add: (replacing?: string) => void;
  update: (id: string, changes: Partial<TerminalTab>) => void;
  /** Takes the tab away. With the last one goes the view. */
  remove: (id: string) => void;
  close: (tab: TerminalTab) => void;
  retry: () => void;
};

/** The person's terminals in this session. If they have none, one is started. */
export function useTerminals(): Terminals {
  const { sessionId, storage, layout } = useWorkspace();
  const [tabs, setTabs] = useState<TerminalTab[]>([]);
  const [activeId, setActiveId] = useState(() => storage.read('terminal', z.string()));
  const pathOf = (id: string): string =>
    apiUrl('/sessions/{id}/terminals/{terminalId}/live', { id: sessionId, terminalId: id });
  const start = (): Promise<Terminal> =>
    api.post('/sessions/{id}/terminals', { id: sessionId, body: FIRST_SIZE });

  const loading = useMutation({
    async mutationFn() {
      const { terminals } = await api.get('/sessions/{id}/terminals', { id: sessionId });
      return terminals.length > 0 ? terminals : [await start()];
    },
    onSuccess: setTabs,
  });
  const load = useEffectEvent(() => loading.mutate());
  useEffect(() => load(), []);

  const select = (id: string): void => {
    setActiveId(id);
    storage.write('terminal', id);
  };
  const adding = useMutation({
    mutationFn: (_replacing?: string) => start(),
    onSuccess(added, replacing) {
      setTabs((now) => [...now.filter(({ id }) => id !== replacing), added]);
      select(added.id);
    },
    onError: toastError,
  });
  const remove = (gone: string): void => {
    setTabs((now) => now.filter(({ id }) => id !== gone));
    if (tabs.every(({ id }) => id === gone)) layout.hide('below');
  };

  return {
    tabs,
    active: tabs.find(({ id }) => id === activeId) ?? tabs.at(-1),
    starting: adding.isPending,
    error: loading.error,
    pathOf,
    select,
    add: (replacing) => adding.mutate(replacing),
    update: (id, changes) =>
      setTabs((now) => now.map((tab) => (tab.id === id ? { ...tab, ...changes } : tab))),
    remove,
    // The tab goes when its socket says that the shell has ended.
    close: ({ id, lost }) =>
      lost
        ? remove(id)
        : void api
            .delete('/sessions/{id}/terminals/{terminalId}', { id: sessionId, terminalId: id })
            .catch(toastError),
    retry: () => loading.mutate(),
  };
}
