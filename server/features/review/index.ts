import { projectMembers, projects } from '@/server/db/schema/projects';
import { onWrite } from '@/server/db/writes';
import type { Core, Feature } from '@/server/feature';
import { opened } from '@/server/secrets/stored-secrets';
import { findReviewSettings } from './queries';
import { reviewer } from './reviewer';
import { Reviews } from './reviews';
import { reviewRoutes } from './routes';
import { deliveries, reviewSettings } from './tables';

export { fetchHead } from './pull-commits';
export { reviewCommand } from './review-command';
export { REVIEW_TYPE } from './reviewer';

/** Reviews pull requests, and a session's own changes. */
export function reviewFeature(core: Core): Feature {
  const reviews = new Reviews(core);
  const { database, live } = core;
  const announce = live.announcer('/projects/{id}/review');
  for (const column of [reviewSettings.projectId, projects.id, projectMembers.projectId])
    onWrite(database, column, announce);
  onWrite(database, deliveries.projectId, live.announcer('/projects/{id}/review/deliveries'));
  return {
    extensions: [reviewer(core, core.agentFiles)],
    secrets: (projectId) => [
      {
        kind: "the project's webhook secret",
        value: opened(core.vault, findReviewSettings(core.database, projectId)?.secret),
      },
    ],
    routes: reviewRoutes({ ...core, reviews, announce }),
    resume: () => reviews.resume(),
    stop: () => reviews.close(),
  };
}
