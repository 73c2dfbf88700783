import { useStore } from 'zustand';
import { useSession } from '@/components/platform/session/session';
import type { Place } from './layout';
import { type View, VIEWS } from './views';
import { useWorkspace } from './workspace';

export function useViews(): View[] {
  const { readOnly } = useWorkspace();
  const team = useSession((view) => view.state?.team);
  return VIEWS.filter(({ forDrivers, forTeams }) => !(forDrivers && readOnly) && (team || !forTeams));
}

/** The view that is open in a place, if any. */
export function useShownView(place: Place): View | undefined {
  const id = useStore(useWorkspace().layout.store, ({ shown }) => shown[place]);
  const here = useViews().filter((view) => view.place === place);
  return here.find((view) => view.id === id) ?? (place === 'side' ? here[0] : undefined);
}
