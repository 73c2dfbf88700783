import type { ReactNode } from 'react';
import { keysLabel } from '@/components/platform/keys';
import type { View } from '@/components/platform/workspace/layout';
import { useShownView, useViews } from '@/components/platform/workspace/views';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { IconButton } from '@/components/ui/button';
import { useIsWide } from '@/components/ui/use-media';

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
