import { findForge } from '@/server/db/publishing';
import type { Core, Feature } from '@/server/feature';
import { forgeRoutes } from '@/server/http/routes/forge';
import { opened } from '@/server/secrets/stored-secrets';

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
