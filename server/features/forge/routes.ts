import { forgeChanges, forgeSettings } from '@/lib/protocol/publishing';
import { defineRoute, type Route } from '@/server/http/route';
import { changeForge, type ForgeServices, forgeSettingsOf, removeForge } from './settings';

export function forgeRoutes(services: ForgeServices): Route[] {
  return [
    defineRoute({
      method: 'get',
      path: '/projects/{id}/forge',
      summary: "Show where the project's pull requests are opened",
      access: 'project:view',
      response: forgeSettings,
      handle: ({ project }) => forgeSettingsOf(services, project.id),
    }),
    defineRoute({
      method: 'put',
      path: '/projects/{id}/forge',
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
    defineRoute({
      method: 'delete',
      path: '/projects/{id}/forge',
      summary: 'Forget those settings and their token',
      access: 'project:manage',
      handle: ({ project, user }) => removeForge(services, project.id, user),
    }),
  ];
}
