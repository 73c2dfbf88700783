import { GitPullRequestArrow } from 'lucide-react';
import { lazy } from 'react';
import type { View } from '@/components/platform/workspace/views';

export const PUBLISH_VIEW: View = {
  id: 'publish',
  label: 'Publish',
  icon: GitPullRequestArrow,
  place: 'side',
  forDrivers: true,
  Component: lazy(() => import('./publish-view')),
};
