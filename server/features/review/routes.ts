import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import {
  deliveryList,
  reviewOptions,
  reviewRequest,
  type ReviewSettings,
  reviewSettings,
  webhookReceipt,
} from '@/lib/protocol/review';
import { findUser } from '@/server/db/users';
import { forgeOf, type ForgeServices } from '@/server/features/forge';
import { API_PREFIX, defineRoute, type Route } from '@/server/http/route';
import type { Announce } from '@/server/http/socket/live-routes';
import { notFound, Refusal } from '@/server/platform/refusal';
import type { Settings } from '@/server/platform/settings';
import { findReviewSettings, latestDeliveries } from './queries';
import type { Reviews } from './reviews';
import { changeReviewSettings, missingFor, requireSetup, turnReviewsOff } from './settings';
import { isSigned, receive } from './webhook';

const MAX_DELIVERY_BYTES = 5 * 1024 * 1024;
const DELIVERIES_SHOWN = 50;

type Services = ForgeServices & { settings: Settings; reviews: Reviews; announce: Announce };

export function reviewRoutes(services: Services): Route[] {
  const { database, vault, settings, reviews, announce } = services;
  // Anybody can send a bad signature, so none is written to the disk.
  const refusals = new Map<string, string>();

  function settingsOf(projectId: string): ReviewSettings {
    const stored = findReviewSettings(database, projectId);
    const owner = stored && findUser(database, stored.ownerId);
    return {
      webhookUrl: `${settings.publicUrl}${API_PREFIX}/webhooks/github/${projectId}`,
      repository: forgeOf(services, projectId)?.repository,
      missing: missingFor(services, projectId),
      active: owner && {
        drafts: stored.drafts,
        outsiders: stored.outsiders,
        owner: { id: owner.id, name: owner.name },
      },
      refusedAt: refusals.get(projectId),
    };
  }

  return [
    defineRoute('post', '/webhooks/github/{id}', {
      summary: "Take a delivery from GitHub, signed with the project's webhook secret",
      description:
        'Up to 5 MB, as JSON or as a form. 401 for a bad signature, and 202 once it is stored. `opened`, ' +
        '`reopened`, `ready_for_review` and `synchronize` start a review, and `closed` stops one.',
      access: 'public',
      body: 'bytes',
      maxBodyBytes: MAX_DELIVERY_BYTES,
      response: webhookReceipt,
      status: 202,
      async handle({ params: { id }, body, request: { headers } }) {
        const bytes = await buffer(body);
        const stored = findReviewSettings(database, id);
        if (!stored) throw notFound('webhook');
        if (!isSigned(vault.open(stored.secret), bytes, headers)) {
          refusals.set(id, new Date().toISOString());
          announce(id);
          throw new Refusal(401, 'bad_signature', "X-Hub-Signature-256 does not fit this webhook's secret.");
        }
        if (refusals.delete(id)) announce(id);
        const repository = forgeOf(services, id)?.repository ?? 'a repository on GitHub';
        return { outcome: receive(reviews, { ...stored, repository }, bytes, headers) };
      },
    }),
    defineRoute('get', '/projects/{id}/review', {
      summary: "Show how the project's pull requests are reviewed",
      access: 'project:view',
      response: reviewSettings,
      handle: ({ project }) => settingsOf(project.id),
    }),
    defineRoute('put', '/projects/{id}/review', {
      summary: 'Turn reviews on or change them; later ones are your sessions',
      access: 'project:manage',
      body: reviewOptions.extend({ newSecret: z.boolean().optional() }),
      response: reviewSettings,
      handle({ project, body, user }) {
        const secret = changeReviewSettings(services, project.id, body, user);
        return { ...settingsOf(project.id), secret };
      },
    }),
    defineRoute('delete', '/projects/{id}/review', {
      summary: 'Turn reviews off, and stop those in progress',
      access: 'project:manage',
      handle({ project, user }) {
        turnReviewsOff(services, project.id, user);
        refusals.delete(project.id);
        reviews.end(project.id, () => true, { status: 'skipped', detail: 'Reviews were turned off.' });
      },
    }),
    defineRoute('get', '/projects/{id}/review/deliveries', {
      summary: 'List the latest deliveries and what became of them',
      access: 'project:view',
      response: deliveryList,
      handle: ({ project }) =>
        deliveryList.parse({ deliveries: latestDeliveries(database, project.id, DELIVERIES_SHOWN) }),
    }),
    defineRoute('post', '/projects/{id}/review/deliveries', {
      summary: "Review a pull request's latest commit now, also a draft's or an outsider's",
      access: 'project:manage',
      body: reviewRequest,
      status: 202,
      handle({ project, body: { number }, user }) {
        requireSetup(services, project.id);
        reviews.add({
          projectId: project.id,
          number,
          event: `asked for by ${user.name}`,
          status: 'received',
        });
      },
    }),
  ];
}
