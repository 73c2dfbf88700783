import type { Author } from '@/lib/protocol/accounts';
import { findSession, type SessionRow } from '@/server/db/sessions';
import type { Core, SharedFeature } from '@/server/feature';
import type { ForgeAccounts } from '@/server/features/forge-accounts';
import { notFound } from '@/server/platform/refusal';
import { COMMIT } from './commit';
import type { PublishingHooks } from './hooks';
import { followInterruptedPushes } from './interrupted-pushes';
import { Publishing } from './publishing';
import { REBASING } from './rebase';
import { publishingRoutes } from './routes';
import { ABANDONING, decisionIntent, type MirrorOf, updateIntent } from './update';

export { walk } from './commit-files';
export type { Opened, PublishingHooks, Pushed } from './hooks';
export type { Publishing } from './publishing';
export type { Composed } from './pull-request';
export { recordAction } from './record';
export { requireAgentsAtRest, branchStatusOf } from './branch-status';

export interface PublishingService {
  /**
   * The caller has checked that the person may drive the session. A tool may list, commit, push and open a pull
   * request in the middle of a turn. While another such act is under way, each but listing is refused as `busy`.
   */
  of(sessionId: string, person: Author, options?: { byAgent?: boolean }): Publishing;
  /** Call it while the features are made. */
  extend(hooks: PublishingHooks): void;
}

/** Commits, updates and pushes a session's branch, and opens its pull request. */
export function publishingFeature(
  core: Core & { forgeAccounts: ForgeAccounts },
): SharedFeature<PublishingService> {
  const hooks: PublishingHooks[] = [];
  const services = { ...core, hooks };
  const rowOf = (sessionId: string): SessionRow => {
    const row = findSession(core.database, sessionId);
    if (!row) throw notFound('session');
    return row;
  };
  const mirrorOf: MirrorOf = (sessionId) => core.projects.mirrorOf(rowOf(sessionId).projectId);
  const intents = [COMMIT, updateIntent(mirrorOf), REBASING, ABANDONING, decisionIntent(mirrorOf)];
  return {
    routes: publishingRoutes(services),
    intents,
    resume: () => void followInterruptedPushes(services),
    service: {
      of: (sessionId, person, options) =>
        new Publishing(services, rowOf(sessionId), person, options?.byAgent),
      extend: (more) => void hooks.push(more),
    },
  };
}
