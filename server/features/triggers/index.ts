import {
  triggerDeliveryList,
  triggerOptions,
  type TriggerSettings,
  triggerSettings as settingsSchema,
} from '@/lib/protocol/triggers';
import { onWrite } from '@/server/db/writes';
import type { SharedFeature } from '@/server/feature';
import type { PublishingService } from '@/server/features/publishing';
import type { Hints } from '@/server/features/webhooks';
import { defineRoute, type Route } from '@/server/http/route';
import { findSettings, issueOf, latestDeliveries } from './queries';
import { changeTriggers, turnTriggersOff } from './settings';
import { triggerDeliveries, triggerSettings } from './tables';
import { Triggers, type TriggerServices } from './triggers';

export type { Triggers } from './triggers';

const DELIVERIES_SHOWN = 50;

type Services = TriggerServices & { hints: Hints; publishing: PublishingService };

/** A label on an issue, or a mention, starts or steers a session in the name of the person who made it. */
export function triggersFeature(services: Services): SharedFeature<Triggers> {
  const { database, live, hints, publishing } = services;
  const triggers = new Triggers(services);
  onWrite(database, triggerSettings.projectId, live.announcer('/projects/{id}/triggers'));
  onWrite(database, triggerDeliveries.projectId, live.announcer('/projects/{id}/triggers/deliveries'));
  hints.subscribe({
    name: 'Triggers',
    topics: ['issue', 'pull', 'comment', 'review'],
    wants: (projectId) => findSettings(database, projectId) !== undefined,
    hear: (hint, signal) => triggers.hear(hint, signal),
  });
  publishing.extend({
    sections: {
      issue({ session }) {
        const number = issueOf(database, session.id);
        return number === undefined ? undefined : `Closes #${number}`;
      },
    },
  });
  return { service: triggers, routes: triggerRoutes(services) };
}

function triggerRoutes(services: Services): Route[] {
  const { database } = services;
  function settingsOf(projectId: string): TriggerSettings {
    const stored = findSettings(database, projectId);
    return { active: stored && { label: stored.label, mention: stored.mention } };
  }
  return [
    defineRoute('get', '/projects/{id}/triggers', {
      summary: 'Show the label and the mention that start sessions',
      access: 'project:view',
      response: settingsSchema,
      handle: ({ project }) => settingsOf(project.id),
    }),
    defineRoute('put', '/projects/{id}/triggers', {
      summary: 'Turn triggers on, or change the label and the mention',
      description:
        'They start a session for a developer or maintainer who has linked their account on the forge, in plan mode ' +
        'and open to the project. What the forge has already starts nothing, and neither does a mention in code, in ' +
        'a quote, or added by an edit. 409 without a forge and its token, or if another project on the repository has the label or mention.',
      access: 'project:manage',
      body: triggerOptions,
      response: settingsSchema,
      async handle({ project, body, user }) {
        await changeTriggers(services, project.id, body, user);
        return settingsOf(project.id);
      },
    }),
    defineRoute('delete', '/projects/{id}/triggers', {
      summary: 'Turn triggers off; the sessions that they started go on',
      access: 'project:manage',
      handle: ({ project, user }) => turnTriggersOff(database, project.id, user),
    }),
    defineRoute('get', '/projects/{id}/triggers/deliveries', {
      summary: `List the latest ${DELIVERIES_SHOWN} labels and mentions, and what became of them`,
      access: 'project:view',
      response: triggerDeliveryList,
      handle: ({ project }) =>
        triggerDeliveryList.parse({ deliveries: latestDeliveries(database, project.id, DELIVERIES_SHOWN) }),
    }),
  ];
}
