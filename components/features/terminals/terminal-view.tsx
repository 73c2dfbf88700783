import { useMutation } from '@tanstack/react-query';
import '@xterm/xterm/css/xterm.css';
import { ChevronDown, Plus, Trash2 } from 'lucide-react';
import { Tabs } from 'radix-ui';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { z } from 'zod';
import { useOpenLink } from '@/components/features/previews';
import { api, apiUrl } from '@/components/platform/api';
import { useCalled } from '@/components/platform/workspace/views';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner } from '@/components/ui/banner';
import { Button, IconButton } from '@/components/ui/button';
import { ErrorState } from '@/components/ui/empty-state';
import { Loading } from '@/components/ui/spinner';
import { toastError } from '@/components/ui/toast';
import type { Terminal } from '@/lib/protocol/terminals';
import { TerminalClient, type TerminalEvents } from './terminal-client';

export default function TerminalView(): ReactNode {
  const { layout } = useWorkspace();
  const terminals = useTerminals();
  const { tabs, active, error } = terminals;
  const openLink = useOpenLink();
  const activeTab = useRef<HTMLButtonElement>(null);
  const [focus, setFocus] = useState(0);
  const takeKeyboard = (): void => setFocus(Date.now());
  useCalled('terminal', takeKeyboard);
  const add = (replacing?: string): void => {
    terminals.add(replacing);
    takeKeyboard();
  };

  return (
    <Tabs.Root asChild value={active?.id ?? ''} onValueChange={terminals.select}>
      <section aria-label="Terminal" className="group/terminal @container flex h-full flex-col bg-panel">
        <div className="flex h-9 shrink-0 items-center gap-0.5 border-b pr-1.5 pl-3">
          <h2 className="mr-2 text-xs font-medium text-muted">Terminal</h2>
          <div className="flex h-full min-w-0 flex-1">
            {active && (
              <Tabs.List aria-label="Terminals" className="flex overflow-x-auto [scrollbar-width:none]">
                {tabs.map((tab, index) => (
                  <Tabs.Trigger
                    key={tab.id}
                    ref={tab === active ? activeTab : undefined}
                    value={tab.id}
                    onClick={takeKeyboard}
                    onKeyDown={({ key }) => (key === 'Delete' ? terminals.close(tab) : setFocus(0))}
                    className="max-w-40 shrink-0 truncate border-y-2 border-transparent px-2.5 text-xs text-muted -outline-offset-2 hover:text-ink aria-selected:border-b-accent aria-selected:text-ink"
                  >
                    {index + 1}: {tab.lost ? 'ended' : tab.program}
                  </Tabs.Trigger>
                ))}
              </Tabs.List>
            )}
          </div>
          <p className="mr-2 hidden shrink-0 text-xs text-muted @md:group-has-[textarea:focus]/terminal:block">
            Shift+Esc leaves
          </p>
          {active && (
            <>
              <IconButton
                size="sm"
                label="New terminal"
                icon={Plus}
                disabled={terminals.starting}
                onClick={() => add()}
              />
              <IconButton
                size="sm"
                label="End this terminal"
                icon={Trash2}
                onClick={() => terminals.close(active)}
              />
            </>
          )}
          <IconButton
            size="sm"
            label="Hide the terminal"
            icon={ChevronDown}
            onClick={() => layout.hide('below')}
          />
        </div>
        {active?.lost && (
          <Banner
            tone="warning"
            flush
            actions={
              <Button size="sm" busy={terminals.starting} onClick={() => add(active.id)}>
                Start a new shell
              </Button>
            }
          >
            {active.lost}
          </Banner>
        )}
        <div className="relative min-h-0 flex-1">
          {error && (
            <ErrorState title="The terminal could not start" error={error} onRetry={terminals.retry} />
          )}
          {!error && !active && <Loading label="Starting a shell…" />}
          {tabs.map(({ id }) => (
            <Tabs.Content
              key={id}
              value={id}
              forceMount
              tabIndex={-1}
              inert={id !== active?.id}
              className="absolute inset-0 outline-none inert:invisible"
            >
              <TerminalScreen
                path={terminals.pathOf(id)}
                focusRequest={id === active?.id ? focus : 0}
                onState={({ program, busy }) => terminals.update(id, { program, busy })}
                onEnded={(lost) => (lost ? terminals.update(id, { lost }) : terminals.remove(id))}
                onLink={openLink}
                onLeave={() => activeTab.current?.focus()}
              />
            </Tabs.Content>
          ))}
        </div>
      </section>
    </Tabs.Root>
  );
}

/** xterm asks only half its minimum contrast of dim text. On the plain background, that text takes the page's grey. */
const READABLE_DIM = '[&_.xterm-dim:not([class*=xterm-bg-],[style*=background])]:text-muted!';

type Props = Omit<TerminalEvents, 'onConnection'> & {
  /** Under `/api/v1`. */
  path: string;
  /** Each new value above 0 takes the keyboard. */
  focusRequest: number;
};

function TerminalScreen({ path, focusRequest, ...events }: Props): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const client = useRef<TerminalClient>(null);
  const [live, setLive] = useState(true);
  const latest = useEffectEvent(() => events);

  useEffect(() => {
    if (!element.current) return;
    const started = new TerminalClient(element.current, path, {
      onConnection: setLive,
      onState: (state) => latest().onState(state),
      onEnded: (cause) => latest().onEnded(cause),
      onLink: (url) => latest().onLink(url),
      onLeave: () => latest().onLeave(),
    });
    client.current = started;
    return () => started.dispose();
  }, [path]);
  useEffect(() => {
    if (focusRequest > 0) client.current?.focus();
  }, [focusRequest]);

  return (
    <div className="relative h-full bg-canvas py-1.5 pl-3">
      <div
        ref={element}
        className={`isolate h-full overflow-hidden [&_.xterm-viewport]:bg-canvas! ${READABLE_DIM}`}
      />
      {!live && (
        <Banner tone="warning" busy flush className="absolute inset-x-0 top-0">
          Reconnecting… The shell goes on, and what you type now reaches it afterwards.
        </Banner>
      )}
    </div>
  );
}

/** The screen gives the real size as soon as it is drawn. */
const FIRST_SIZE = { columns: 80, rows: 24 };

/** `lost` says why its shell is gone. The tab stays, with what it showed. */
type TerminalTab = Terminal & { lost?: string };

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
function useTerminals(): Terminals {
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
