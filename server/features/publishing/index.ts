import { publishingIntents } from '@/server/extensions/publishing/intents';
import type { Core, Feature } from '@/server/feature';
import { publishingRoutes } from '@/server/http/routes/publishing';

/** Commits, updates and pushes a session's branch, and opens its pull request. */
export function publishingFeature(core: Core): Feature {
  return { routes: publishingRoutes(core), intents: publishingIntents(core) };
}
