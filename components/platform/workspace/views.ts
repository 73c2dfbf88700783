import { useEffect, useEffectEvent } from 'react';
import { useStore } from 'zustand';
import { useFeatures } from '@/components/platform/feature';
import { useSession } from '@/components/platform/session/session';
import type { Place, View } from './layout';
import { useWorkspace } from './workspace';

/** In the order of the rail. */
export function useViews(): View[] {
  const { readOnly } = useWorkspace();
  const team = useSession((view) => view.state?.team);
  return useFeatures()
    .flatMap(({ views }) => views ?? [])
    .filter(({ forDrivers, forTeams }) => !(forDrivers && readOnly) && (team || !forTeams));
}

/** The view that is open in a place, if any. */
export function useShownView(place: Place): View | undefined {
  const id = useStore(useWorkspace().layout.store, ({ shown }) => shown[place]);
  const here = useViews().filter((view) => view.place === place);
  return here.find((view) => view.id === id) ?? (place === 'side' ? here[0] : undefined);
}

/** Runs each time that a person calls up this view, even if it was showing. It is the moment to take the focus. */
export function useCalled(viewId: string, listener: () => void): void {
  const call = useStore(useWorkspace().layout.store, ({ called }) => called);
  const onCall = useEffectEvent(listener);
  useEffect(() => {
    if (call?.id === viewId) onCall();
  }, [call, viewId]);
}
