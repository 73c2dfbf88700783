import { buffer } from 'node:stream/consumers';
import { forgeKind, FORGES } from '@/lib/protocol/forge';
import { webhookDeliveryList, webhookReceipt, webhookState } from '@/lib/protocol/webhook';
import type { Database } from '@/server/db/database';
import { defineRoute, type Route } from '@/server/http/route';
import { latestDeliveries } from './queries';
import type { Webhooks } from './webhooks';

const MAX_DELIVERY_BYTES = 5 * 1024 * 1024;
const DELIVERIES_SHOWN = 50;

export function webhookRoutes(database: Database, webhooks: Webhooks): Route[] {
  return [
    ...forgeKind.options.map((kind) =>
      defineRoute('post', `/webhooks/${kind}/{id}`, {
        summary: `Take a delivery from ${FORGES[kind].name}, signed with the project's webhook secret`,
        description:
          'Up to 5 MB, as JSON or as a form. 401 for a bad signature, and 202 once it is stored. It is only a hint: ' +
          'Berth reads the present state from the forge. A body that came in the last 30 days is not acted on again, ' +
          'unless that failed.',
        access: 'public',
        body: 'bytes',
        maxBodyBytes: MAX_DELIVERY_BYTES,
        response: webhookReceipt,
        status: 202,
        handle: async ({ params: { id }, body, request: { headers } }) => ({
          outcome: await webhooks.take(id, await buffer(body), headers),
        }),
      }),
    ),
    defineRoute('get', '/projects/{id}/webhook', {
      summary: 'Show how news of the repository reaches Berth: by its webhook, or by polling',
      access: 'project:view',
      response: webhookState,
      handle: ({ project }) => webhooks.stateOf(project.id),
    }),
    defineRoute('post', '/projects/{id}/webhook/registration', {
      summary: 'Add the webhook at the forge, or bring it up to date',
      description:
        '409 with the code `webhook_not_allowed` if neither the project’s token nor your linked account administers the repository.',
      access: 'project:manage',
      response: webhookState,
      async handle({ project, user }) {
        await webhooks.register(project.id, user);
        return webhooks.stateOf(project.id);
      },
    }),
    defineRoute('post', '/projects/{id}/webhook/secret', {
      summary: 'Make a new secret, to add the webhook by hand',
      description: 'The former secret stops working at once.',
      access: 'project:manage',
      response: webhookState,
      handle({ project, user }) {
        const secret = webhooks.replaceSecret(project.id, user);
        return { ...webhooks.stateOf(project.id), secret };
      },
    }),
    defineRoute('delete', '/projects/{id}/webhook', {
      summary: 'Forget the secret, and delete the webhook at the forge if Berth added it',
      access: 'project:manage',
      handle: ({ project, user }) => webhooks.remove(project.id, user),
    }),
    defineRoute('post', '/projects/{id}/webhook/polls', {
      summary: 'Poll the forge now',
      description:
        'It answers when the poll has ended. During a rate limit it does not poll, and says until when.',
      access: 'project:manage',
      response: webhookState,
      async handle({ project }) {
        await webhooks.poll(project.id);
        return webhooks.stateOf(project.id);
      },
    }),
    defineRoute('get', '/projects/{id}/webhook/deliveries', {
      summary: "List the webhook's latest deliveries, and what became of each",
      access: 'project:manage',
      response: webhookDeliveryList,
      handle: ({ project }) => ({ deliveries: latestDeliveries(database, project.id, DELIVERIES_SHOWN) }),
    }),
  ];
}
