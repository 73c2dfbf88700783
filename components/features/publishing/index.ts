import { GitPullRequestArrow } from 'lucide-react';
import { lazy } from 'react';
import type { Feature } from '@/components/platform/feature';

export { Remark, Step } from './step';

export const publishingFeature = {
  views: [
    {
      id: 'publish',
      label: 'Publish',
      icon: GitPullRequestArrow,
      place: 'side',
      forDrivers: true,
      Component: lazy(() => import('./publish-view')),
    },
  ],
} satisfies Feature;
