import { Network } from 'lucide-react';
import { lazy } from 'react';
import type { Feature } from '@/components/platform/feature';
import { TEAM_TOOLS } from './team-tools';

export { useLinkedPage } from './use-linked-page';

export const teamFeature = {
  views: [
    {
      id: 'team',
      label: 'Team',
      icon: Network,
      place: 'side',
      forTeams: true,
      Component: lazy(() => import('./team-view')),
    },
  ],
  tools: TEAM_TOOLS,
} satisfies Feature;
