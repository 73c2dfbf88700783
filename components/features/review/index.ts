import type { Feature } from '@/components/platform/feature';
import { REVIEW_TOOLS } from './review-tools';

export { Findings, SHOWS_FINDINGS } from './review-tools';
export { ReviewsTab } from './reviews-tab';

export const reviewFeature = {
  tools: REVIEW_TOOLS,
} satisfies Feature;
