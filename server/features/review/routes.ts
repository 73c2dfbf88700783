import { z } from 'zod';
import {
  deliveryList,
  reviewOptions,
  reviewRequest,
  type ReviewSettings,
  reviewSettings,
} from '@/lib/protocol/review';
import { findUser } from '@/server/db/users';
import type { ForgeServices } from '@/server/features/forge';
import type { Webhooks } from '@/server/features/webhooks';
import { defineRoute, type Route } from '@/server/http/route';
import { findReviewSettings, latestDeliveries } from './queries';
import type { Reviews } from './reviews';
import { changeReviewSettings, missingFor, requireSetup, turnReviewsOff } from './settings';

const DELIVERIES_SHOWN = 50;

type Services = ForgeServices & { reviews: Reviews; webhooks: Webhooks };

export function reviewRoutes(services: Services): Route[] {
  const { database, reviews, webhooks } = services;

  function settingsOf(projectId: string): ReviewSettings {
    const stored = findReviewSettings(database, projectId);
    const owner = stored && findUser(database, stored.ownerId);
    const { url, forge, refusedAt } = webhooks.stateOf(projectId);
    return {
      webhookUrl: url,
      repository: forge?.repository,
      missing: missingFor(services, projectId),
      active: owner && {
        drafts: stored.drafts,
        outsiders: stored.outsiders,
        owner: { id: owner.id, name: owner.name },
      },
      refusedAt,
    };
  }

  return [
    defineRoute('get', '/projects/{id}/review', {
      summary: "Show how the project's pull requests are reviewed",
      access: 'project:view',
      response: reviewSettings,
      handle: ({ project }) => settingsOf(project.id),
    }),
    defineRoute('put', '/projects/{id}/review', {
      summary: 'Turn reviews on or change them; later ones are your sessions',
      access: 'project:manage',
      description:
        "Turning them on makes the secret of the project's webhook, if there is none. Pull requests that are open already are " +
        'reviewed from their next push.',
      body: reviewOptions.extend({ newSecret: z.boolean().optional() }),
      response: reviewSettings,
      async handle({ project: { id }, body: { newSecret, ...options }, user }) {
        const secret = database.transaction(() => {
          const needsOne =
            newSecret || (!findReviewSettings(database, id) && webhooks.stateOf(id).setUp === 'none');
          changeReviewSettings(services, id, options, user);
          return needsOne ? webhooks.replaceSecret(id, user, { forReviews: true }) : undefined;
        });
        // The first poll notes what is open already, so that all that follows this answer counts as new.
        if (!findReviewSettings(database, id)?.seen) await webhooks.poll(id);
        return { ...settingsOf(id), secret };
      },
    }),
    defineRoute('delete', '/projects/{id}/review', {
      summary: 'Turn reviews off, and stop those in progress',
      access: 'project:manage',
      handle({ project, user }) {
        turnReviewsOff(services, project.id, user);
        webhooks.removeIfOnlyForReviews(project.id, user);
        reviews.end(project.id, () => true, { status: 'skipped', detail: 'Reviews were turned off.' });
      },
    }),
    defineRoute('get', '/projects/{id}/review/deliveries', {
      summary: 'List the latest calls for a review, from the forge or a maintainer, and what became of them',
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
        void reviews.add({
          projectId: project.id,
          number,
          event: `asked for by ${user.name}`,
        });
      },
    }),
  ];
}
