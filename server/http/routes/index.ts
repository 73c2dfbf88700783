import type { Auth } from '@/server/auth/auth';
import type { Route } from '@/server/http/route';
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
};

/** The core's part of the API. Each feature brings its own. */
export function coreRoutes(services: Services): Route[] {
  return [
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
