// Turns the webhook's deliveries, and what a poll finds, into calls for a review.
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { forgeClient } from '@/server/features/forge';
import type { Hint, Subscriber } from '@/server/features/webhooks';
import { activeDeliveries, findReviewSettings, saveSeen } from './queries';
import type { Reviews } from './reviews';
import { changeOf, seenIn } from './seen-pulls';
import { requireSetup } from './settings';
import type { ReviewServices } from './steps';

/** The API shows them in GitHub's words. */
const EVENTS: Partial<Record<NonNullable<Hint['action']>, string>> = {
  opened: 'opened',
  reopened: 'reopened',
  pushed: 'synchronize',
  ready: 'ready_for_review',
  closed: 'closed',
};

export function reviewSubscriber(services: ReviewServices, reviews: Reviews): Subscriber {
  const { database } = services;

  async function poll(projectId: string, signal: AbortSignal): Promise<void> {
    const open = await forgeClient(services, projectId, requireSetup(services, projectId).forge).openPulls();
    signal.throwIfAborted();
    const settings = findReviewSettings(database, projectId);
    if (!settings) return;
    const now = seenIn(open);
    // What was open before reviews were turned on costs nobody anything until its next push.
    const before = settings.seen ?? now;
    const changed = open.flatMap((pull) => {
      const event = changeOf(before, pull);
      return event ? [{ number: pull.number, title: pull.title, event }] : [];
    });
    const closed = activeDeliveries(database).flatMap(({ projectId: its, number, title }) => {
      const isGone =
        number !== null && number >= now.lowest && number in before.states && !(number in now.states);
      return its === projectId && isGone ? [{ number, title, event: 'closed' }] : [];
    });
    // Stored before `seen`, so a kill between them loses none.
    for (const call of [...closed, ...changed.toReversed()])
      void reviews.add({ projectId, digest: `poll ${randomUUID()}`, ...call });
    if (!isDeepStrictEqual(settings.seen, now)) saveSeen(database, projectId, now);
  }

  return {
    name: 'Reviews',
    topics: ['pull'],
    wants: (projectId) => findReviewSettings(database, projectId) !== undefined,
    async hear({ projectId, topic, action = 'other', pull: number, digest }, signal) {
      if (topic === 'anything') {
        await poll(projectId, signal);
        return undefined;
      }
      const event = EVENTS[action];
      if (!event) return 'This action starts no review.';
      const row = await reviews.add({ projectId, digest, event, number });
      return row ? (row.detail ?? 'The pull request will be reviewed.') : 'It was taken up before.';
    },
  };
}
