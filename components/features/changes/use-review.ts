import type { BrowserStorage } from '@/components/platform/browser-storage';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Review } from './review';

/** Outside React, since the list and the diff are in different panes. */
const reviews = new WeakMap<BrowserStorage, Review>();

export function useReview(): Review {
  const { storage } = useWorkspace();
  const review = reviews.get(storage) ?? new Review(storage);
  reviews.set(storage, review);
  return review;
}
