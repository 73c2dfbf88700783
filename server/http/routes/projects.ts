import type { Author } from '@/lib/protocol/accounts';
import {
  branchList,
  deployKey,
  newCredential,
  newProject,
  type Project,
  project,
  projectChanges,
  projectList,
} from '@/lib/protocol/projects';
import { type ProjectWithRole, visibleProjects } from '@/server/auth/access';
import type { Database } from '@/server/db/database';
import { findProject } from '@/server/db/projects';
import { defineRoute, type Route } from '@/server/http/route';
import type { Projects } from '@/server/projects/projects';

interface Dependencies {
  database: Database;
  projects: Projects;
  removeSessions: (projectId: string) => Promise<void>;
  requirePlanApprovals: (projectId: string, required: number, person: Author) => void;
}

/** Field by field, because the row also holds the credential. */
function shown({
  id,
  name,
  gitUrl,
  defaultBranch,
  defaultBranchChosen,
  planApprovals,
  role,
  createdAt,
}: ProjectWithRole): Project {
  return { id, name, gitUrl, defaultBranch, defaultBranchChosen, planApprovals, role, createdAt };
}

export function projectRoutes({
  database,
  projects,
  removeSessions,
  requirePlanApprovals,
}: Dependencies): Route[] {
  return [
    defineRoute('get', '/projects', {
      summary: "List the caller's projects",
      access: 'user',
      response: projectList,
      handle: ({ user }) => ({ projects: visibleProjects(database, user).map(shown) }),
    }),
    defineRoute('post', '/projects', {
      summary: 'Add a project from a git URL, from a folder on the server, or empty',
      description:
        'The answer comes when the mirror is ready: the remote has 15 seconds to answer and 30 minutes to ' +
        'send. If that fails, nothing is kept. A token in the URL is taken out of it. Folders and ' +
        '`git://` take an admin.',
      access: 'user',
      needsRoom: true,
      body: newProject,
      response: project,
      status: 201,
      handle: async ({ user, body, request }) =>
        shown({ ...(await projects.add(user, body, request.signal)), role: 'maintainer' }),
    }),
    defineRoute('get', '/projects/{id}', {
      summary: 'Show a project',
      access: 'project:view',
      response: project,
      handle: (input) => shown(input.project),
    }),
    defineRoute('patch', '/projects/{id}', {
      summary: "Change a project's settings; sessions that then lack approvals move to plan mode",
      description:
        'A chosen `defaultBranch` holds for as long as that branch exists, and `null` follows the ' +
        "remote's again.",
      access: 'project:manage',
      body: projectChanges,
      response: project,
      async handle({ user, project: before, body: { planApprovals, defaultBranch } }) {
        if (defaultBranch !== undefined) await projects.chooseDefaultBranch(before.id, defaultBranch, user);
        if (planApprovals !== undefined) requirePlanApprovals(before.id, planApprovals, user);
        return shown({ ...before, ...findProject(database, before.id) });
      },
    }),
    defineRoute('put', '/projects/{id}/credential', {
      summary: "Replace a project's token or deploy key, once the remote has accepted the new one",
      description: 'A token without a `username` keeps the stored one.',
      access: 'project:manage',
      body: newCredential,
      handle: ({ user, project: current, body }) =>
        projects.replaceCredential(user, current, body.credential),
    }),
    defineRoute('delete', '/projects/{id}', {
      summary: 'Delete a project, its mirror and all of its sessions',
      access: 'project:manage',
      async handle({ user, params }) {
        await removeSessions(params.id);
        await projects.remove(params.id, user);
      },
    }),
    defineRoute('get', '/projects/{id}/branches', {
      summary: "List a project's branches, the most recently changed first",
      access: 'project:view',
      response: branchList,
      handle: ({ params }) => projects.branches(params.id),
    }),
    defineRoute('post', '/deploy-keys', {
      summary: 'Generate an SSH key for a project that is about to be added',
      description:
        'Add the public key to the repository at its host, and then add the project with the id. A failed ' +
        'attempt leaves the key usable.',
      access: 'user',
      response: deployKey,
      status: 201,
      handle: ({ user }) => projects.createDeployKey(user),
    }),
  ];
}
