import type { Feature } from '@/components/platform/feature';
import { browserDisplay } from './browser-display';

export const browserFeature = {
  tools: { Browser: browserDisplay },
} satisfies Feature;
