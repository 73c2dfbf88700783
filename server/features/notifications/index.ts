import { onWrite } from '@/server/db/writes';
import type { Core, Feature } from '@/server/feature';
import { opened } from '@/server/secrets/stored-secrets';
import { Outbox } from './outbox';
import { notificationRoutes, webhooksOf } from './routes';
import { outgoingWebhooks } from './tables';

/** A shorter path is a word such as `/hook`, and its URL may well stand in the repository. */
const MIN_SECRET_PATH_CHARS = 20;

/** Outgoing webhooks, which tell Slack or any other receiver of approvals, plans and finished work. */
export function notificationsFeature(core: Core): Feature {
  const { database, vault, live } = core;
  const outbox = new Outbox(core);
  onWrite(database, outgoingWebhooks.projectId, live.announcer('/projects/{id}/outgoing-webhooks'));
  return {
    routes: notificationRoutes(core, outbox),
    secrets: (projectId) =>
      webhooksOf(database, projectId).flatMap(({ sealedUrl, sealedSecret }) => {
        const url = opened(vault, sealedUrl);
        const doubtful = url.length - (URL.parse(url)?.origin.length ?? 0) < MIN_SECRET_PATH_CHARS;
        return [
          { kind: "an outgoing webhook's URL", value: url, doubtful },
          { kind: "an outgoing webhook's secret", value: opened(vault, sealedSecret) },
        ];
      }),
    resume: () => outbox.resume(),
    stop: () => outbox.stop(),
  };
}
