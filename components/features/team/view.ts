import { Network } from 'lucide-react';
import { lazy } from 'react';
import type { View } from '@/components/platform/workspace/views';

export const TEAM_VIEW: View = {
  id: 'team',
  label: 'Team',
  icon: Network,
  place: 'side',
  forTeams: true,
  Component: lazy(() => import('./team-view')),
};
