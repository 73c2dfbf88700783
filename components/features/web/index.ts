import type { Feature } from '@/components/platform/feature';
import { WEB_TOOLS } from './web-views';

export { WebSearchSettings } from './web-search-settings';

export const webFeature = {
  tools: WEB_TOOLS,
} satisfies Feature;
