import type { Core, Feature } from '@/server/feature';
import { reviewRoutes } from '@/server/http/routes/review';
import { reviewer } from '@/server/review/reviewer';
import { Reviews } from '@/server/review/reviews';

/** Reviews pull requests, and a session's own changes. */
export function reviewFeature(core: Core): Feature {
  const reviews = new Reviews(core);
  return {
    extensions: [reviewer(core, core.agentFiles)],
    routes: reviewRoutes({ ...core, reviews }),
    resume: () => reviews.resume(),
    stop: () => reviews.close(),
  };
}
