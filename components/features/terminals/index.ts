import { SquareTerminal } from 'lucide-react';
import { lazy } from 'react';
import type { Feature } from '@/components/platform/feature';

export const terminalsFeature = {
  views: [
    {
      id: 'terminal',
      label: 'Terminal',
      icon: SquareTerminal,
      place: 'below',
      keys: 'Mod+J',
      forDrivers: true,
      Component: lazy(() => import('./terminal-view')),
    },
  ],
} satisfies Feature;
