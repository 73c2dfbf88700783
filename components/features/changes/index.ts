import { FileDiff } from 'lucide-react';
import { lazy } from 'react';
import type { Feature } from '@/components/platform/feature';

export { StatusMark } from './status-mark';
export { TreeStatus } from './tree-status';
export { useLiveChanges } from './use-live-changes';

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
