import type { Core, Feature } from '@/server/feature';
import { publishingIntents } from './intents';
import { publishingRoutes } from './routes';

export { walk } from './commit-files';
export { recordDeed } from './record';
export { requireAgentsAtRest, branchStatusOf } from './branch-status';

/** Commits, updates and pushes a session's branch, and opens its pull request. */
export function publishingFeature(core: Core): Feature {
  return { routes: publishingRoutes(core), intents: publishingIntents(core) };
}
