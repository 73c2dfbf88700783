import { forgeChanges, forgeSettings } from '@/lib/protocol/forge';
import type { Core, Feature } from '@/server/feature';
import { defineRoute, type Route } from '@/server/http/route';
import { opened } from '@/server/secrets/stored-secrets';
import { changeForge, findForge, type ForgeServices, forgeSettingsOf, removeForge } from './settings';

export { understood } from './client';
export { ForgeError, type ForgeFault, hasFault, unlessMissing } from './errors';
export type * from './types';
export { githubClient, githubFailure, octokitFor } from './github';
export { gitlabClient } from './gitlab';
export { findPullRequest, forgeOf, type ForgeServices, savePullRequest } from './settings';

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

function forgeRoutes(services: ForgeServices): Route[] {
  return [
    defineRoute('get', '/projects/{id}/forge', {
      summary: "Show where the project's pull requests are opened",
      access: 'project:view',
      response: forgeSettings,
      handle: ({ project }) => forgeSettingsOf(services, project.id),
    }),
    defineRoute('put', '/projects/{id}/forge', {
      summary: 'Say which GitHub or GitLab the project is on, and give a token for its API',
      description:
        "The git token is used only on the usual address's origin, and a stored API token is dropped when " +
        'the address changes.',
      access: 'project:manage',
      body: forgeChanges,
      response: forgeSettings,
      handle({ project, body, user }) {
        changeForge(services, project.id, body, user);
        return forgeSettingsOf(services, project.id);
      },
    }),
    defineRoute('delete', '/projects/{id}/forge', {
      summary: 'Forget those settings and their token',
      access: 'project:manage',
      handle: ({ project, user }) => removeForge(services, project.id, user),
    }),
  ];
}
