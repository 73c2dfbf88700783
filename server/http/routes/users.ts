import {
  account,
  accountList,
  apiTokenList,
  createdApiToken,
  newApiToken,
  newUser,
  ownChanges,
  passwordLink,
  user,
  userChanges,
} from '@/lib/protocol/accounts';
import { candidateList, memberList } from '@/lib/protocol/members';
import { membership } from '@/lib/protocol/projects';
import { BUILT_IN_ADMIN, createApiToken, revokeApiToken } from '@/server/auth/api-tokens';
import type { Auth } from '@/server/auth/auth';
import { accountsOf, addUser, changeMember, changeUser } from '@/server/auth/users';
import { listApiTokens } from '@/server/db/api-tokens';
import type { Database } from '@/server/db/database';
import { listMembers, listNonMembers } from '@/server/db/project-members';
import { defineRoute, type Route } from '@/server/http/route';

interface Dependencies {
  auth: Auth;
  database: Database;
  roleChanged: () => Promise<void>;
}

const isPerson = ({ id }: { id: string }): boolean => id !== BUILT_IN_ADMIN.id;

/** The users, their tokens, and the projects that they are members of. */
export function userRoutes({ auth, database, roleChanged }: Dependencies): Route[] {
  return [
    defineRoute('get', '/users', {
      summary: 'List the users by name, the disabled ones last',
      access: 'admin',
      response: accountList,
      handle: () => ({ users: accountsOf(database) }),
    }),
    defineRoute('post', '/users', {
      summary: 'Add a user',
      description:
        'The user has no password until they use a password link, so this also makes a service account.',
      access: 'admin',
      body: newUser,
      response: user,
      status: 201,
      handle: (input) => addUser(database, input.body, input.user),
    }),
    defineRoute('patch', '/users/{id}', {
      summary: "Change a user's name, email or role, or disable or enable them",
      description:
        'Disabling ends their sign-ins and links, refuses their tokens and stops their work; enabling ' +
        'brings back the password and tokens. A new email ends an unused link. The last admin with a ' +
        'password can be neither demoted nor disabled.',
      access: 'admin',
      body: userChanges,
      response: account,
      async handle({ user: admin, params, body }) {
        const changed = changeUser(database, params.id, body, admin);
        await roleChanged();
        return changed;
      },
    }),
    defineRoute('patch', '/me', {
      summary: 'Change your name',
      access: 'user',
      body: ownChanges,
      response: account,
      handle: (input) => changeUser(database, input.user.id, input.body, input.user),
    }),
    defineRoute('post', '/users/{id}/password-link', {
      summary: 'Make a one-time link with which a user chooses a password: an invitation, or a reset',
      description:
        'An invitation lasts 7 days and a reset one day, and a newer link ends it. Using a reset ends the ' +
        'old password, sign-ins, API tokens and links to forge accounts.',
      access: 'admin',
      response: passwordLink,
      status: 201,
      handle: (input) => auth.createPasswordLink(input.params.id, input.user),
    }),
    defineRoute('get', '/users/{id}/tokens', {
      summary: "List a user's API tokens",
      access: 'self-or-admin',
      response: apiTokenList,
      handle: (input) => ({ tokens: listApiTokens(database, input.account.id) }),
    }),
    defineRoute('post', '/users/{id}/tokens', {
      summary: 'Create an API token, which is shown only this once',
      description:
        "It has all of the user's rights, and lasts 90 days unless `expiresAt` names another time or is " +
        '`null`.',
      access: 'self-or-admin',
      body: newApiToken,
      response: createdApiToken,
      status: 201,
      handle: (input) => createApiToken(database, input.account.id, input.body, input.user),
    }),
    defineRoute('delete', '/tokens/{id}', {
      summary: 'Revoke an API token, which closes its sockets',
      access: 'token-owner-or-admin',
      handle(input) {
        revokeApiToken(database, input.token, input.user);
        auth.changes.announce();
      },
    }),
    defineRoute('get', '/projects/{id}/members', {
      summary: "List a project's members by name",
      access: 'project:view',
      response: memberList,
      handle: ({ project }) => ({ members: listMembers(database, project.id).filter(isPerson) }),
    }),
    defineRoute('get', '/projects/{id}/member-candidates', {
      summary: 'List the users who could be added to a project',
      access: 'project:manage',
      response: candidateList,
      handle: ({ project }) => ({
        users: listNonMembers(database, project.id)
          .filter(isPerson)
          .map(({ id, name, email }) => ({ id, name, email })),
      }),
    }),
    defineRoute('put', '/projects/{id}/members/{userId}', {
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
    defineRoute('delete', '/projects/{id}/members/{userId}', {
      summary: 'Remove a member from a project, which stops their agents in it',
      access: 'project:manage',
      async handle({ user, params: { id, userId } }) {
        changeMember(database, { projectId: id, userId }, user);
        await roleChanged();
      },
    }),
  ];
}
