import { findReviewSettings } from '@/server/db/review';
import type { Core, Feature } from '@/server/feature';
import { reviewRoutes } from '@/server/http/routes/review';
import { reviewer } from '@/server/review/reviewer';
import { Reviews } from '@/server/review/reviews';
import { opened } from '@/server/secrets/stored-secrets';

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
