import { FileDiff } from 'lucide-react';
import { lazy } from 'react';
import type { Feature } from '@/components/platform/feature';

export { useLiveChanges } from './changes-api';
export { StatusMark, TreeStatus } from './status-mark';

export const changesFeature = {
  views: [
    {
      id: 'changes',
      label: 'Changes',
      icon: FileDiff,
      place: 'side',
      keys: 'Mod+Shift+D',
      Component: lazy(async () => ({ default: (await import('./changes-view')).ChangesView })),
    },
  ],
} satisfies Feature;
