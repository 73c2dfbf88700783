import { FileDiff, Files, type LucideIcon, Search } from 'lucide-react';
import { type ComponentType, lazy } from 'react';
import { Explorer } from '@/components/features/files/explorer/explorer';
import { PREVIEW_VIEW } from '@/components/features/previews/view';
import { SearchView } from '@/components/features/files/search/search-view';
import { PUBLISH_VIEW } from '@/components/features/publishing/view';
import { TEAM_VIEW } from '@/components/features/team/view';
import { TERMINAL_VIEW } from '@/components/features/terminals/view';
import type { Place } from './layout';

export interface View {
  id: string;
  label: string;
  icon: LucideIcon;
  place: Place;
  /** Show it from anywhere on the page, as in `Mod+Shift+F`. */
  keys?: string;
  /** It is not offered to people who only watch. */
  forDrivers?: boolean;
  /** It is offered only in a team session. */
  forTeams?: boolean;
  /** Mounted when it is first shown, and then kept. A heavy one is `lazy`. */
  Component: ComponentType;
}

/** In the order of the rail. */
export const VIEWS: View[] = [
  // The side bar's come first.
  { id: 'files', label: 'Files', icon: Files, place: 'side', keys: 'Mod+Shift+E', Component: Explorer },
  { id: 'search', label: 'Search', icon: Search, place: 'side', keys: 'Mod+Shift+F', Component: SearchView },
  {
    id: 'changes',
    label: 'Changes',
    icon: FileDiff,
    place: 'side',
    keys: 'Mod+Shift+D',
    Component: lazy(async () => ({
      default: (await import('@/components/features/changes/changes-view')).ChangesView,
    })),
  },
  PUBLISH_VIEW,
  TEAM_VIEW,
  PREVIEW_VIEW,
  TERMINAL_VIEW,
];
