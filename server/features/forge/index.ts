import type { Core, Feature } from '@/server/feature';
import { opened } from '@/server/secrets/stored-secrets';
import { findForge } from './queries';
import { forgeRoutes } from './routes';

export { understood } from './client';
export { githubClient, githubFailure, octokitFor } from './github';
export { gitlabClient } from './gitlab';
export { findPullRequest, savePullRequest } from './queries';
export { type Forge, forgeOf, type ForgeServices } from './settings';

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
