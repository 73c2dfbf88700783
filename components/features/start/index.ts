import type { Feature } from '@/components/platform/feature';
import { StartPanel } from './start-panel';

export const startFeature = {
  slots: { aboveComposer: [StartPanel] },
} satisfies Feature;
