import type { Core, Feature } from '@/server/feature';
import { opened } from '@/server/secrets/stored-secrets';
import { findForge } from './queries';
import { forgeRoutes } from './routes';

/** A project's GitHub or GitLab, which publishing and review speak to. */
export function forgeFeature(core: Core): Feature {
  return {
    secrets: (projectId) => [
      {
        kind: "the project's token for pull requests",
        value: opened(core.vault, findForge(core.database, projectId)?.token),
      },
    ],
    routes: forgeRoutes(core),
  };
}
