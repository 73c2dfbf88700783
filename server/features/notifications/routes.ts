import { count, eq } from 'drizzle-orm';
import type { Author } from '@/lib/protocol/accounts';
import {
  createdOutgoingWebhook,
  deliveryResult,
  newOutgoingWebhook,
  type OutgoingWebhook,
  outgoingWebhook,
  outgoingWebhookChanges,
  outgoingWebhookList,
} from '@/lib/protocol/notifications';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import type { Core } from '@/server/feature';
import { defineRoute, type Route } from '@/server/http/route';
import { newId } from '@/server/platform/ids';
import { notFound, Refusal } from '@/server/platform/refusal';
import { destinationOf } from '@/server/sandbox/network/destination';
import type { Outbox } from './outbox';
import { newSecret } from './post';
import { outgoingDeliveries, outgoingWebhooks, type WebhookRow } from './tables';

const MAX_WEBHOOKS = 10;

export function webhooksOf(database: Database, projectId: string): WebhookRow[] {
  const ofProject = eq(outgoingWebhooks.projectId, projectId);
  return database.select().from(outgoingWebhooks).where(ofProject).orderBy(outgoingWebhooks.name).all();
}

export function notificationRoutes({ database, vault, outbound }: Core, outbox: Outbox): Route[] {
  function required(projectId: string, id: string): WebhookRow {
    const row = webhooksOf(database, projectId).find((each) => each.id === id);
    if (!row) throw notFound('webhook');
    return row;
  }

  function shown({ id, name, host, topics, last }: WebhookRow): OutgoingWebhook {
    const ofWebhook = eq(outgoingDeliveries.webhookId, id);
    const counted = database.select({ waiting: count() }).from(outgoingDeliveries).where(ofWebhook).get();
    return { id, name, host, topics, last, waiting: counted?.waiting ?? 0 };
  }

  async function addressOf(typed: string): Promise<Pick<WebhookRow, 'host' | 'sealedUrl' | 'last'>> {
    const url = URL.parse(typed);
    const destination = destinationOf(url);
    if (!url || !destination)
      throw new Refusal(
        400,
        'invalid_request',
        'The URL must start with https:// or http://, and have no login.',
      );
    await outbound.precheck(destination);
    return { host: url.host, sealedUrl: vault.seal(url.href), last: null };
  }

  function audit(action: string, { projectId, name, host, topics }: WebhookRow, person: Author): void {
    recordAudit(database, {
      category: 'settings',
      action: `outgoing-webhook.${action}`,
      subject: `${name} at ${host}`,
      details: { topics },
      person,
      projectId,
    });
  }

  return [
    defineRoute('get', '/projects/{id}/outgoing-webhooks', {
      summary: "List a project's outgoing webhooks and their last results, without their URLs and secrets",
      access: 'project:manage',
      response: outgoingWebhookList,
      handle: ({ project }) => ({ webhooks: webhooksOf(database, project.id).map(shown) }),
    }),
    defineRoute('post', '/projects/{id}/outgoing-webhooks', {
      summary: 'Add a URL that is told of approvals, plans and finished work',
      description:
        `At most ${MAX_WEBHOOKS}. A private address must be among the admin's private hosts. Berth posts ` +
        "`{id, type, timestamp, text, data}`, where `text` is in Slack's format and `type` is " +
        '`approval.requested`, `plan.proposed`, `plan.decided`, `work.finished`, `work.failed` or `test`. `data` has ' +
        '`project`, `session` (`id`, `owner`, `url`, and a `title` unless it is private), and `approval` or `plan`.\n\n' +
        'It is signed as Standard Webhooks are: `webhook-signature` is `v1,` and the base64 HMAC-SHA256 of ' +
        '`{webhook-id}.{webhook-timestamp}.{body}`, whose key is the base64 after `whsec_` in the secret.\n\n' +
        'Without a 2xx answer in 15 seconds, a message is tried eight more times over a day, and `Retry-After` ' +
        'is honoured up to an hour. So messages can come out of order, or twice with the same id.',
      access: 'project:manage',
      body: newOutgoingWebhook,
      response: createdOutgoingWebhook,
      async handle({ project, user, body: { url, ...fields } }) {
        const address = await addressOf(url);
        if (webhooksOf(database, project.id).length >= MAX_WEBHOOKS)
          throw new Refusal(400, 'too_many_webhooks', `A project can have ${MAX_WEBHOOKS} webhooks at most.`);
        const secret = newSecret();
        const row = {
          id: newId(),
          projectId: project.id,
          ...fields,
          ...address,
          sealedSecret: vault.seal(secret),
        };
        database.transaction(() => {
          database.insert(outgoingWebhooks).values(row).run();
          audit('added', row, user);
        });
        return { ...shown(row), secret };
      },
    }),
    defineRoute('patch', '/projects/{id}/outgoing-webhooks/{webhookId}', {
      summary: "Change a webhook's name, topics or URL; what waits goes to the new URL at once",
      access: 'project:manage',
      body: outgoingWebhookChanges,
      response: outgoingWebhook,
      async handle({ project, params, user, body: { url, ...fields } }) {
        const address = url === undefined ? {} : await addressOf(url);
        const row = { ...required(project.id, params.webhookId), ...fields, ...address };
        database.transaction(() => {
          database.update(outgoingWebhooks).set(row).where(eq(outgoingWebhooks.id, row.id)).run();
          audit('changed', row, user);
        });
        if (url !== undefined) outbox.hurry(row.id);
        return shown(row);
      },
    }),
    defineRoute('delete', '/projects/{id}/outgoing-webhooks/{webhookId}', {
      summary: 'Remove a webhook, and the messages that wait for it',
      access: 'project:manage',
      handle({ project, params, user }) {
        const row = required(project.id, params.webhookId);
        database.transaction(() => {
          database.delete(outgoingWebhooks).where(eq(outgoingWebhooks.id, row.id)).run();
          audit('removed', row, user);
        });
      },
    }),
    defineRoute('post', '/projects/{id}/outgoing-webhooks/{webhookId}/test', {
      summary: 'Send a test message once, and give the result; if it arrives, what waits is sent at once',
      access: 'project:manage',
      response: deliveryResult,
      handle: ({ project, params }) => outbox.test(required(project.id, params.webhookId)),
    }),
  ];
}
