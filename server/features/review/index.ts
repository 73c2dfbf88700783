import { projectMembers } from '@/server/db/schema/projects';
import { onWrite } from '@/server/db/writes';
import type { Core, Feature } from '@/server/feature';
import type { Webhooks } from '@/server/features/webhooks';
import { reviewer } from './reviewer';
import { Reviews } from './reviews';
import { reviewRoutes } from './routes';
import { reviewSubscriber } from './subscriber';
import { deliveries, reviewSettings } from './tables';

export { fetchHead } from './pull-commits';
export { reviewCommand } from './review-command';
export { REVIEW_TYPE } from './reviewer';

/** Reviews pull requests, and a session's own changes. */
export function reviewFeature(core: Core & { webhooks: Webhooks }): Feature {
  const reviews = new Reviews(core);
  const { database, live, webhooks } = core;
  webhooks.subscribe(reviewSubscriber(core, reviews));
  const announce = live.announcer('/projects/{id}/review');
  webhooks.watch(announce);
  onWrite(database, reviewSettings.projectId, (projectId) => webhooks.changed(projectId));
  onWrite(database, projectMembers.projectId, announce);
  onWrite(database, deliveries.projectId, live.announcer('/projects/{id}/review/deliveries'));
  return {
    extensions: [reviewer(core, core.agentFiles)],
    routes: reviewRoutes({ ...core, reviews }),
    resume: () => reviews.resume(),
    stop: () => reviews.close(),
  };
}
