import type { SetupRuns } from '@/server/extensions/setup/setup-runs';
import type { Core, Feature } from '@/server/feature';
import { scriptRoutes } from '@/server/http/routes/scripts';

/** Runs a caller's script in a session's workspace, as a task's test needs. */
export function scriptsFeature(services: Core & { setupRuns: SetupRuns }): Feature {
  return { routes: scriptRoutes(services) };
}
