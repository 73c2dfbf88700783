import { type ReactNode, Suspense, useRef, useState } from 'react';
import type { Place, View } from '@/components/platform/workspace/layout';
import { useCalled, useShownView } from '@/components/platform/workspace/views';
import { Fallible } from '@/components/ui/fallible';
import { Loading } from '@/components/ui/spinner';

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
