import type { Core, Feature } from '@/server/feature';
import { opened } from '@/server/secrets/stored-secrets';
import { findReviewSettings } from './queries';
import { reviewer } from './reviewer';
import { Reviews } from './reviews';
import { reviewRoutes } from './routes';

export { reviewCommand } from './review-command';
export { REVIEW_TYPE } from './reviewer';

/** Reviews pull requests, and a session's own changes. */
export function reviewFeature(core: Core): Feature {
  const reviews = new Reviews(core);
  return {
    extensions: [reviewer(core, core.agentFiles)],
    secrets: (projectId) => [
      {
        kind: "the project's webhook secret",
        value: opened(core.vault, findReviewSettings(core.database, projectId)?.secret),
      },
    ],
    routes: reviewRoutes({ ...core, reviews }),
    resume: () => reviews.resume(),
    stop: () => reviews.close(),
  };
}
