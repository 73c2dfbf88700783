import { randomUUID } from 'node:crypto';
import {
  createdApiToken,
  type InstallationRole,
  passwordLink,
  type User,
  user,
} from '@/lib/protocol/accounts';
import { membership, type ProjectRole } from '@/lib/protocol/projects';
import type { ApiClient } from './api-client';

export const PASSWORD = "a teammate's password";

export interface PersonOptions {
  name?: string;
  installationRole?: InstallationRole;
  /** The project to join, as a developer unless `role` says otherwise. */
  projectId?: string;
  role?: ProjectRole;
}

export interface Person extends User {
  /** Calls with the token. */
  api: ApiClient;
  tokenId: string;
}

/** Adds a user with an API token. For a browser as well, use the `teammate` fixture. */
export async function addPerson(admin: ApiClient, options: PersonOptions = {}): Promise<Person> {
  const { projectId, role = 'developer', installationRole = 'member', name = `Test ${role}` } = options;
  const email = `${name.replaceAll(/\W+/g, '.')}.${randomUUID().slice(0, 6)}@example.com`;
  const added = await admin.json(user, 'POST', '/users', { email, name, role: installationRole });
  const { id, token } = await admin.json(createdApiToken, 'POST', `/users/${added.id}/tokens`, {
    name: 'tests',
  });
  if (projectId) await admin.json(membership, 'PUT', `/projects/${projectId}/members/${added.id}`, { role });
  return { ...added, api: admin.as(token), tokenId: id };
}

/** Gives the user `PASSWORD` through a one-time link, and gives the header that their browser would then send. */
export async function signInAs(admin: ApiClient, { id }: User): Promise<{ cookie: string }> {
  const { url } = await admin.json(passwordLink, 'POST', `/users/${id}/password-link`);
  const choice = { token: new URL(url).hash.slice(1), password: PASSWORD };
  return cookieOf(await admin.as().request('POST', '/password-link/use', choice));
}

/** That of the sign-in, which comes first. */
export function cookieOf(response: Response): { cookie: string } {
  const [cookie] = response.headers.getSetCookie();
  if (cookie === undefined) throw new Error(`The answer, a ${response.status}, set no cookie.`);
  return { cookie: cookie.replace(/;.*/, '') };
}
