import { ChevronDown, Plus, Trash2 } from 'lucide-react';
import { Tabs } from 'radix-ui';
import { type ReactNode, useRef, useState } from 'react';
import { useOpenLink } from '@/components/features/previews';
import { useCalled } from '@/components/platform/workspace/views';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner } from '@/components/ui/banner';
import { Button, IconButton } from '@/components/ui/button';
import { ErrorState } from '@/components/ui/empty-state';
import { Loading } from '@/components/ui/spinner';
import { TerminalScreen } from './terminal-screen';
import { useTerminals } from './use-terminals';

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
