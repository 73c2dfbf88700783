import type { Auth } from '@/server/auth/auth';
import { policies } from '@/server/db/schema/installation';
import { modelEndpoints, modelProfiles, projectEndpoints } from '@/server/db/schema/models';
import { sessions } from '@/server/db/schema/sessions';
import { onWrite } from '@/server/db/writes';
import type { Route } from '@/server/http/route';
import type { LiveRoutes } from '@/server/http/socket/live-routes';
import type { Models } from '@/server/model/models';
import type { Settings } from '@/server/platform/settings';
import type { Sandboxes } from '@/server/sandbox/sandboxes';
import type { Sessions } from '@/server/session/sessions';
import { handoverRoutes } from './handover';
import { installationRoutes } from './installation';
import { modelRoutes } from './models';
import { networkRoutes } from './network';
import { peopleRoutes } from './people';
import { projectRoutes } from './projects';
import { sandboxRoutes } from './sandboxes';
import { sessionRoutes } from './sessions';

type Services = Parameters<typeof projectRoutes>[0] & {
  settings: Settings;
  auth: Auth;
  models: Models;
  sandboxes: Sandboxes;
  sessions: Sessions;
  live: LiveRoutes;
};

/** The core's part of the API. Each feature brings its own. */
export function coreRoutes(services: Services): Route[] {
  announceChanges(services);
  return [
    services.live.socket(),
    ...installationRoutes(services),
    ...modelRoutes(services),
    ...peopleRoutes(services),
    ...projectRoutes(services),
    ...sessionRoutes(services),
    ...handoverRoutes(services),
    ...networkRoutes({ database: services.database, network: services.settings.network }),
    ...sandboxRoutes(services),
  ];
}

function announceChanges({ database, sandboxes, live }: Services): void {
  const announceSandboxes = live.announcer('/sandboxes');
  sandboxes.onChange(announceSandboxes);
  onWrite(database, sessions.id, announceSandboxes);
  onWrite(database, sessions.id, live.announcer('/sessions', 'session:view'));
  onWrite(database, sessions.id, live.announcer('/sessions/{id}/model'));
  onWrite(database, projectEndpoints.projectId, live.announcer('/sessions/{id}/model', 'project:view'));
  onWrite(database, projectEndpoints.projectId, live.announcer('/projects/{id}/models'));
  for (const path of ['/installation', '/projects/{id}/models', '/sessions/{id}/model']) {
    const announce = live.announcer(path);
    onWrite(database, modelEndpoints.id, () => announce());
    onWrite(database, modelProfiles.model, () => announce());
    onWrite(database, policies.topic, (topic) => topic === 'models' && announce());
  }
}
