import { projects } from '@/server/db/schema/projects';
import { onWrite } from '@/server/db/writes';
import type { SharedFeature } from '@/server/feature';
import { opened } from '@/server/secrets/stored-secrets';
import { findWebhook } from './queries';
import { webhookRoutes } from './routes';
import { incomingDeliveries, incomingOutcomes, incomingWebhooks } from './tables';
import { Webhooks, type WebhookServices } from './webhooks';

export type { Hint, Hints, Subscriber } from './subscriber';
export type { Webhooks } from './webhooks';

/** Brings news from a project's forge to the features that subscribe, by its one webhook or by polling. */
export function webhooksFeature(core: WebhookServices): SharedFeature<Webhooks> {
  const { database, live, vault } = core;
  const webhooks = new Webhooks(core);
  webhooks.watch(live.announcer('/projects/{id}/webhook'));
  for (const column of [incomingWebhooks.projectId, projects.id])
    onWrite(database, column, (projectId) => webhooks.changed(projectId));
  const announceDeliveries = live.announcer('/projects/{id}/webhook/deliveries');
  for (const column of [incomingDeliveries.projectId, incomingOutcomes.projectId])
    onWrite(database, column, announceDeliveries);
  return {
    service: webhooks,
    secrets: (projectId) => [
      {
        kind: "the project's webhook secret",
        value: opened(vault, findWebhook(database, projectId)?.secret),
      },
    ],
    routes: webhookRoutes(database, webhooks),
    resume: () => webhooks.resume(),
    stop: () => webhooks.stop(),
  };
}
