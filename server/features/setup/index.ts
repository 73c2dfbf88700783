import type { Mcp } from '@/server/extensions/mcp/mcp';
import { maskGuard } from '@/server/extensions/setup/mask-guard';
import { ProjectSetups } from '@/server/extensions/setup/project-setups';
import { SetupRuns } from '@/server/extensions/setup/setup-runs';
import { Variables } from '@/server/extensions/setup/variables';
import type { Core, SharedFeature } from '@/server/feature';
import { setupRoutes } from '@/server/http/routes/setup';

/** A project's image, set-up command and variables. */
export function setupFeature(
  services: Core & { mcp: Mcp },
): SharedFeature<{ setups: ProjectSetups; setupRuns: SetupRuns }> {
  const setups = new ProjectSetups(services, services.agentFiles);
  const variables = new Variables(services);
  const setupRuns = new SetupRuns({ ...services, setups, variables });
  services.mcp.admin.onChange(() => variables.reopen());
  return {
    service: { setups, setupRuns },
    extensions: [maskGuard(), setupRuns, variables],
    routes: setupRoutes({ ...services, setups, setupRuns, variables }),
  };
}
