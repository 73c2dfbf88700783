import { candidateList, memberList } from '@/lib/protocol/members';
import { membership } from '@/lib/protocol/projects';
import { BUILT_IN_ADMIN } from '@/server/auth/api-tokens';
import { changeMember } from '@/server/auth/members';
import type { Database } from '@/server/db/database';
import { listMembers, listNonMembers } from '@/server/db/project-members';
import { defineRoute, type Route } from '@/server/http/route';

interface Dependencies {
  database: Database;
  roleChanged: () => Promise<void>;
}

const isPerson = ({ id }: { id: string }): boolean => id !== BUILT_IN_ADMIN.id;

export function memberRoutes({ database, roleChanged }: Dependencies): Route[] {
  return [
    defineRoute({
      method: 'get',
      path: '/projects/{id}/members',
      summary: "List a project's members by name",
      access: 'project:view',
      response: memberList,
      handle: ({ project }) => ({ members: listMembers(database, project.id).filter(isPerson) }),
    }),
    defineRoute({
      method: 'get',
      path: '/projects/{id}/member-candidates',
      summary: 'List the users who could be added to a project',
      access: 'project:manage',
      response: candidateList,
      handle: ({ project }) => ({
        users: listNonMembers(database, project.id)
          .filter(isPerson)
          .map(({ id, name, email }) => ({ id, name, email })),
      }),
    }),
    defineRoute({
      method: 'put',
      path: '/projects/{id}/members/{userId}',
      summary: "Add a member to a project, or change a member's role",
      access: 'project:manage',
      body: membership,
      response: membership,
      async handle({ user, params: { id, userId }, body }) {
        changeMember(database, { projectId: id, userId, role: body.role }, user);
        await roleChanged();
        return body;
      },
    }),
    defineRoute({
      method: 'delete',
      path: '/projects/{id}/members/{userId}',
      summary: 'Remove a member from a project, which stops their agents in it',
      access: 'project:manage',
      async handle({ user, params: { id, userId } }) {
        changeMember(database, { projectId: id, userId }, user);
        await roleChanged();
      },
    }),
  ];
}
