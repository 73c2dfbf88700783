import { preparedWorkspace } from '@/lib/protocol/prepared';
import { projectSetup, sandboxPolicy, sessionSetup, setupChoices } from '@/lib/protocol/setup';
import { variableDraft, variableList } from '@/lib/protocol/variables';
import { recordAudit } from '@/server/db/audit';
import { readPolicy, savePolicy } from '@/server/db/policies';
import type { Core } from '@/server/feature';
import { defineRoute, type Route } from '@/server/http/route';
import type { PreparedWorkspaces } from './prepared-workspaces';
import { type ProjectSetups, SANDBOX_POLICY } from './project-setups';
import type { SetupRuns } from './setup-runs';
import type { Variables } from './variables';

export interface SetupServices extends Pick<Core, 'database' | 'sessions'> {
  prepared: PreparedWorkspaces;
  setups: ProjectSetups;
  setupRuns: SetupRuns;
  variables: Variables;
}

const setupAndPrepared = projectSetup.extend({ prepared: preparedWorkspace });

export function setupRoutes(services: SetupServices): Route[] {
  const { database, sessions, prepared, setups, setupRuns, variables } = services;
  const describe = async (projectId: string) => ({
    ...(await setups.describe(projectId)),
    prepared: prepared.describe(projectId),
  });
  return [
    defineRoute('get', '/installation/sandboxes', {
      summary: "Get the ceiling on projects' limits, and the terms for their Dockerfiles",
      access: 'admin',
      response: sandboxPolicy,
      handle: () => readPolicy(database, SANDBOX_POLICY),
    }),
    defineRoute('put', '/installation/sandboxes', {
      summary: "Set the ceiling on projects' limits, and the terms for their Dockerfiles",
      access: 'admin',
      body: sandboxPolicy,
      response: sandboxPolicy,
      handle({ body, user }) {
        database.transaction(() => {
          savePolicy(database, SANDBOX_POLICY, body);
          const entry = { action: 'sandbox-policy.changed', subject: 'Limits and images', details: body };
          recordAudit(database, { category: 'settings', ...entry, person: user });
        });
        return body;
      },
    }),
    defineRoute('get', '/projects/{id}/setup', {
      summary:
        "Get a project's image, limits and set-up command, the log of the image's build, and its prepared workspace",
      access: 'project:view',
      response: setupAndPrepared,
      handle: ({ params }) => describe(params.id),
    }),
    defineRoute('put', '/projects/{id}/setup', {
      summary:
        "Replace a project's image, limits, set-up command and checks. A sandbox takes them at its next start",
      description: 'Saving a set-up command starts to prepare a workspace with it, in the background.',
      access: 'project:manage',
      body: setupChoices,
      response: setupAndPrepared,
      handle: ({ params, body, user }) => setups.save(params.id, body, user).then(() => describe(params.id)),
    }),
    defineRoute('post', '/projects/{id}/setup/build', {
      summary: "Pull or build the project's image anew",
      access: 'project:manage',
      status: 202,
      async handle({ params, user }) {
        await setups.rebuild(params.id);
        await prepared.renew(params.id, { personId: user.id, redo: 'failed' });
      },
    }),
    defineRoute('post', '/projects/{id}/setup/prepare', {
      summary: "Prepare the project's workspace anew",
      description: 'New sessions start from the present one until the next is ready.',
      access: 'project:manage',
      status: 202,
      handle: ({ params, user }) => prepared.prepareAgain(params.id, user),
    }),
    defineRoute('get', '/projects/{id}/variables', {
      summary: "List a project's environment variables, without the values of secret ones",
      access: 'project:view',
      response: variableList,
      handle: ({ params }) => ({ variables: variables.list(params.id) }),
    }),
    defineRoute('put', '/projects/{id}/variables/{name}', {
      summary: 'Set an environment variable, for every command from now on',
      access: 'project:manage',
      body: variableDraft,
      handle({ params, body, user }) {
        variables.save(params.id, params.name, body, user);
        return prepared.renew(params.id, { personId: user.id });
      },
    }),
    defineRoute('delete', '/projects/{id}/variables/{name}', {
      summary: 'Remove an environment variable',
      access: 'project:manage',
      handle({ params, user }) {
        variables.remove(params.id, params.name, user);
        return prepared.renew(params.id, { personId: user.id });
      },
    }),
    defineRoute('get', '/sessions/{id}/setup', {
      summary: "Get the latest run of a session's set-up command, with its log so far",
      access: 'session:view',
      response: sessionSetup,
      handle: ({ params }) => setupRuns.of(sessions.get(params.id)).describe(),
    }),
    defineRoute('post', '/sessions/{id}/setup/run', {
      summary: "Run the project's set-up command again; 409 while it runs",
      access: 'session:drive',
      status: 202,
      handle: ({ params, user }) => setupRuns.of(sessions.get(params.id)).runAgain(user.id),
    }),
    defineRoute('post', '/sessions/{id}/setup/stop', {
      summary: 'Stop the set-up command; the answer comes once it has ended',
      access: 'session:drive',
      handle: ({ params }) => setupRuns.of(sessions.get(params.id)).stop(),
    }),
  ];
}
