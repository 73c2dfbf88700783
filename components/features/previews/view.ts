import { AppWindow } from 'lucide-react';
import { lazy } from 'react';
import type { View } from '@/components/platform/workspace/views';

export const PREVIEW_VIEW: View = {
  id: 'preview',
  label: 'Preview',
  icon: AppWindow,
  place: 'beside',
  Component: lazy(() => import('./preview-view')),
};
