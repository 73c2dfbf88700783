import type { Feature } from '@/components/platform/feature';
import { ServicesPanel } from './services-panel';

export const servicesFeature = {
  slots: { aboveComposer: [ServicesPanel] },
} satisfies Feature;
