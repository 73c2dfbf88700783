import { pullRequestStatus } from '@/lib/protocol/pull-requests';
import { onWrite } from '@/server/db/writes';
import type { Core, SharedFeature } from '@/server/feature';
import { forgeOf } from '@/server/features/forge';
import type { ForgeAccounts } from '@/server/features/forge-accounts';
import type { PublishingService } from '@/server/features/publishing';
import type { Hints } from '@/server/features/webhooks';
import { defineRoute, type Route } from '@/server/http/route';
import { following } from './following';
import { forgeTools } from './forge-tools';
import { PullRequests } from './pull-requests';
import { pullRequestStates } from './tables';

export type { PullRequestChange, PullRequests } from './pull-requests';

interface Services extends Core {
  forgeAccounts: ForgeAccounts;
  hints: Hints;
  publishing: PublishingService;
}

/** The session's pull request, kept current, and the agent's tools for the forge. */
export function pullRequestsFeature(services: Services): SharedFeature<PullRequests> {
  const { database, live, hints, publishing, forgeAccounts } = services;
  const announce = live.announcer('/sessions/{id}/pull-request');
  const pullRequests = new PullRequests(services, forgeAccounts, announce);
  onWrite(database, pullRequestStates.sessionId, announce);
  hints.subscribe(following(database, pullRequests));
  publishing.extend({
    afterPush({ session }) {
      if (forgeOf(services, session.projectId)) void pullRequests.refreshQuietly(session.id);
    },
    afterOpening: ({ session }) => pullRequests.refreshQuietly(session.id),
  });
  return {
    service: pullRequests,
    extensions: [forgeTools({ ...services, pullRequests })],
    routes: routesOf(pullRequests),
    stop: () => pullRequests.stop(),
  };
}

function routesOf(pullRequests: PullRequests): Route[] {
  return [
    defineRoute('get', '/sessions/{id}/pull-request', {
      summary: "Show the session's pull request, with its checks, reviews and conflicts",
      description:
        'It asks neither the forge nor the sandbox. Webhooks, polls and pushes keep it current, until the ' +
        "session is archived. A pull request that somebody opened on the forge from the session's branch counts too.",
      access: 'session:view',
      response: pullRequestStatus,
      handle: ({ session }) => pullRequests.statusOf(session),
    }),
    defineRoute('post', '/sessions/{id}/pull-request/refresh', {
      summary: "Read the session's pull request from the forge now",
      access: 'session:drive',
      response: pullRequestStatus,
      async handle({ session }) {
        await pullRequests.refresh(session.id);
        return pullRequests.statusOf(session);
      },
    }),
    defineRoute('post', '/sessions/{id}/pull-request/ready', {
      summary: "Mark the session's draft pull request ready for review",
      description:
        '409 `not_ready` while the project requires a passing proof that its last commit lacks, and ' +
        '`pull_request_closed` once it is closed or merged.',
      access: 'session:drive',
      response: pullRequestStatus,
      async handle({ session, user }) {
        await pullRequests.markReady(session, user);
        return pullRequests.statusOf(session);
      },
    }),
  ];
}
