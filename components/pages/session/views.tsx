import { type ReactNode, Suspense, useRef, useState } from 'react';
import { Group, Panel } from 'react-resizable-panels';
import { useStore } from 'zustand';
import { EditorPane } from '@/components/features/files';
import { keysLabel } from '@/components/platform/keys';
import type { Place, View } from '@/components/platform/workspace/layout';
import { useCalled, useShownView, useViews } from '@/components/platform/workspace/views';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { IconButton } from '@/components/ui/button';
import { Fallible } from '@/components/ui/fallible';
import { Loading } from '@/components/ui/spinner';
import { useIsWide } from '@/components/ui/use-media';
import { Divider } from './panes';

export function Rail({ children }: { children: ReactNode }): ReactNode {
  const { layout } = useWorkspace();
  const open = [useShownView('side'), useShownView('beside'), useShownView('below')];
  // On a phone an open view is behind the rail's own pane, so a press always brings it to the front.
  const toggles = useIsWide();
  const views = useViews();
  const button = (view: View): ReactNode => (
    <IconButton
      key={view.id}
      label={view.label}
      shortcut={view.keys && keysLabel(view.keys)}
      icon={view.icon}
      aria-pressed={open.includes(view)}
      className="aria-pressed:bg-accent-soft aria-pressed:text-accent"
      onClick={() =>
        toggles && view.place !== 'side' && open.includes(view) ? layout.hide(view.place) : layout.show(view)
      }
    />
  );
  return (
    <nav aria-label="Views" className="flex w-10 shrink-0 flex-col items-center gap-1 border-r bg-panel py-1">
      {views.filter(({ place }) => place === 'side').map(button)}
      <hr className="w-5" />
      {views.filter(({ place }) => place !== 'side').map(button)}
      {children}
    </nav>
  );
}

/** Views that were shown before stay behind the one in front, with their state and scroll position. */
export function ViewSlot({ place }: { place: Place }): ReactNode {
  const shown = useShownView(place);
  const [visited, setVisited] = useState<View[]>([]);
  if (shown && !visited.includes(shown)) setVisited([...visited, shown]);
  return (
    <div className="relative h-full min-w-0 flex-1">
      {visited.map((view) => (
        <KeptView key={view.id} view={view} inFront={view === shown} />
      ))}
    </div>
  );
}

function KeptView({ view: { id, label, Component }, inFront }: { view: View; inFront: boolean }): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  // The keyboard follows a call, also to a view that is still loading or has no field to give it to.
  useCalled(id, () => frame.current?.contains(document.activeElement) || frame.current?.focus());
  return (
    <div
      ref={frame}
      data-view
      tabIndex={-1}
      inert={!inFront}
      className="absolute inset-0 outline-none inert:invisible"
    >
      <Fallible what={label.toLowerCase()}>
        <Suspense fallback={<Loading label="Opening…" />}>
          <Component />
        </Suspense>
      </Fallible>
    </div>
  );
}

/** The editor, with whatever is open over, beside and below it. */
export function EditorArea(): ReactNode {
  const { layout } = useWorkspace();
  const cover = useStore(layout.store, (state) => state.cover);
  const [beside, below] = [useShownView('beside'), useShownView('below')];
  return (
    <Group orientation="vertical">
      <Panel id="above" minSize={120}>
        <Group orientation={useIsWide() ? 'horizontal' : 'vertical'}>
          <Panel id="text" minSize={160} className="relative">
            <div inert={Boolean(cover)} className="absolute inset-0 inert:invisible">
              <EditorPane />
            </div>
            {cover && (
              <div className="absolute inset-0 bg-canvas">
                <Fallible what="view">{cover}</Fallible>
              </div>
            )}
          </Panel>
          {beside && (
            <>
              <Divider label={`Resize the ${beside.label.toLowerCase()}`} />
              <Panel id="beside" defaultSize="50%" minSize={200}>
                <ViewSlot place="beside" />
              </Panel>
            </>
          )}
        </Group>
      </Panel>
      {below && (
        <>
          <Divider label={`Resize the ${below.label.toLowerCase()}`} />
          <Panel id="below" defaultSize="35%" minSize={100}>
            <ViewSlot place="below" />
          </Panel>
        </>
      )}
    </Group>
  );
}
