import type { Core, Feature } from '@/server/feature';
import type { SetupRuns } from '@/server/features/setup';
import { scriptRoutes } from './routes';

/** Runs a caller's script in a session's workspace, as a task's test needs. */
export function scriptsFeature(services: Core & { setupRuns: SetupRuns }): Feature {
  return { routes: scriptRoutes(services) };
}
