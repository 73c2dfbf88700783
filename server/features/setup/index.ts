import { onEvents, onWrite } from '@/server/db/writes';
import type { Core, SharedFeature } from '@/server/feature';
import type { Mcp } from '@/server/features/mcp';
import { maskGuard } from './mask-guard';
import { PreparedWorkspaces } from './prepared-workspaces';
import { ProjectSetups } from './project-setups';
import { setupRoutes } from './routes';
import { SetupRuns } from './setup-runs';
import { preparedWorkspaces } from './tables';
import { Variables } from './variables';

export { adopt, dropBuiltFiles, tidyCopy } from './prepared-files';
export type { ProjectSetups } from './project-setups';
export { mayChangeAnything, needsSetup } from './needs-setup';
export type { SetupRuns } from './setup-runs';
export { projectSetups } from './tables';
export { judgeHost, UnattendedNetwork } from './unattended-network';

export interface Setup {
  setups: ProjectSetups;
  setupRuns: SetupRuns;
  prepared: PreparedWorkspaces;
  variables: Variables;
}

/** A project's image, set-up command, variables and prepared workspace. */
export function setupFeature(services: Core & { mcp: Mcp }): SharedFeature<Setup> {
  const setups = new ProjectSetups(services, services.agentFiles);
  const variables = new Variables(services, setups);
  const announceProject = services.live.announcer('/projects/{id}/setup');
  const announceSession = services.live.announcer('/sessions/{id}/setup');
  onWrite(services.database, preparedWorkspaces.projectId, announceProject);
  onEvents(services.database, ['setup.started', 'setup.ended'], announceSession);
  const prepared = new PreparedWorkspaces({ ...services, setups, variables, onOutput: announceProject });
  const setupRuns = new SetupRuns({ ...services, prepared, setups, variables, onOutput: announceSession });
  setups.onSave((projectId, { id }) => prepared.renew(projectId, { personId: id, redo: 'failed' }));
  services.mcp.admin.onChange(() => variables.reopen());
  return {
    service: { setups, setupRuns, prepared, variables },
    extensions: [maskGuard(), prepared, setupRuns, variables],
    routes: setupRoutes({ ...services, prepared, setups, setupRuns, variables }),
    recover: () => prepared.resume(),
    stop: () => prepared.stop(),
  };
}
