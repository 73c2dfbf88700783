import { forgeChanges, forgeSettings } from '@/lib/protocol/forge';
import { onStatement, onWrite } from '@/server/db/writes';
import type { Core, Feature } from '@/server/feature';
import { defineRoute, type Route } from '@/server/http/route';
import { logger } from '@/server/platform/logger';
import { opened } from '@/server/secrets/stored-secrets';
import { changeForge, detectProjectForge, findForge, forgeSettingsOf, removeForge } from './settings';
import { forges } from './tables';

export { quotaOf } from './api';
export { accountClient, type ClientServices, forgeClient, isSignedBy, readEvent } from './client';
export { usualApiUrl } from './detect';
export { ForgeError, type ForgeFault, hasFault, unlessMissing } from './errors';
export {
  findPullRequest,
  forgetPullRequest,
  forgeOf,
  type ForgeServices,
  repositoryOf,
  requireForge,
  savePullRequest,
} from './settings';
export { pullRequests } from './tables';
export type * from './types';

/** A project's GitHub, GitLab or Gitea, which publishing, review and triggers speak to. */
export function forgeFeature(core: Core): Feature {
  const { database, vault, projects, live } = core;
  onWrite(database, forges.projectId, live.announcer('/projects/{id}/forge'));
  const detections = new Map<string, Promise<void>>();

  /** Once for each project while the server runs. It starts after the write that may have called for it. */
  function detect(projectId: string): Promise<void> {
    const detection =
      detections.get(projectId) ??
      Promise.resolve()
        .then(() => detectProjectForge(core, projectId))
        .catch((error: unknown) => logger.warn({ err: error, projectId }, 'The forge was not detected'));
    detections.set(projectId, detection);
    return detection;
  }

  const routes: Route[] = [
    defineRoute('get', '/projects/{id}/forge', {
      summary: "Show where the project's pull requests are opened",
      description:
        "Unless a maintainer has chosen, Berth asks the git URL's host which forge it is, without a token.",
      access: 'project:view',
      response: forgeSettings,
      async handle({ project }) {
        await detect(project.id);
        return forgeSettingsOf(core, project.id);
      },
    }),
    defineRoute('put', '/projects/{id}/forge', {
      summary: 'Say which GitHub, GitLab or Gitea the project is on, and give a token for its API',
      description:
        "The git token is used only on the usual address's origin, and a stored API token is dropped when " +
        'the address changes.',
      access: 'project:manage',
      body: forgeChanges,
      response: forgeSettings,
      handle({ project, body, user }) {
        changeForge(core, project.id, body, user);
        return forgeSettingsOf(core, project.id);
      },
    }),
    defineRoute('delete', '/projects/{id}/forge', {
      summary: 'Forget those settings and their token, and detect the forge again',
      access: 'project:manage',
      async handle({ project, user }) {
        removeForge(core, project.id, user);
        detections.delete(project.id);
        await detect(project.id);
      },
    }),
  ];

  return {
    secrets: (projectId) => [
      {
        kind: "the project's token for pull requests",
        value: opened(vault, findForge(database, projectId)?.token),
      },
    ],
    routes,
    start() {
      onStatement(database, 'INSERT ON projects', 'new.id', (projectId) => {
        detections.delete(projectId);
        void detect(projectId);
      });
      projects.onFetched((projectId) => void detect(projectId));
    },
  };
}
