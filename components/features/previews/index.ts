import { AppWindow } from 'lucide-react';
import { lazy } from 'react';
import type { Feature } from '@/components/platform/feature';
import { PortOffers } from './port-offers';
import { PREVIEW_VIEW } from './preview-place';

export { offerPreview, reloadPreview, showPreview, useOpenLink } from './preview-place';

export const previewsFeature = {
  views: [
    {
      ...PREVIEW_VIEW,
      label: 'Preview',
      icon: AppWindow,
      Component: lazy(() => import('./preview-view')),
    },
  ],
  slots: { statusBar: [PortOffers] },
} satisfies Feature;
