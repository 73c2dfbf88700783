import type { Core, SharedFeature } from '@/server/feature';
import type { Mcp } from '@/server/features/mcp';
import { maskGuard } from './mask-guard';
import { ProjectSetups } from './project-setups';
import { setupRoutes } from './routes';
import { SetupRuns } from './setup-runs';
import { Variables } from './variables';

export type { ProjectSetups } from './project-setups';
export { needsSetup } from './needs-setup';
export type { SetupRuns } from './setup-runs';

/** A project's image, set-up command and variables. */
export function setupFeature(
  services: Core & { mcp: Mcp },
): SharedFeature<{ setups: ProjectSetups; setupRuns: SetupRuns }> {
  const setups = new ProjectSetups(services, services.agentFiles);
  const variables = new Variables(services, setups);
  const setupRuns = new SetupRuns({ ...services, setups, variables });
  services.mcp.admin.onChange(() => variables.reopen());
  return {
    service: { setups, setupRuns },
    extensions: [maskGuard(), setupRuns, variables],
    routes: setupRoutes({ ...services, setups, setupRuns, variables }),
  };
}
