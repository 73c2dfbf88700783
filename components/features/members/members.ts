import type { UseQueryOptions } from '@tanstack/react-query';
import type { Answer } from '@/components/platform/api';
import { apiQuery, refresh } from '@/components/platform/queries';
import type { Member } from '@/lib/protocol/members';
import type { ProjectRole } from '@/lib/protocol/projects';

export const PROJECT_ROLES: { value: ProjectRole; label: string; may: string }[] = [
  {
    value: 'maintainer',
    label: 'Maintainer',
    may: 'Manages members and rules, and can drive any open session.',
  },
  {
    value: 'developer',
    label: 'Developer',
    may: 'Starts sessions, and drives those that they are invited to.',
  },
  { value: 'reviewer', label: 'Reviewer', may: 'Reads open sessions, comments and judges plans.' },
];

export function membersQuery(
  projectId: string,
): UseQueryOptions<Answer<'get', '/projects/{id}/members'>, Error, Member[]> {
  return {
    ...apiQuery('/projects/{id}/members', { id: projectId }),
    select: ({ members }) => members,
  };
}

/** A person as one choice in a list, where two may share a name. */
export function choiceOf({ id, name, email }: Pick<Member, 'id' | 'name' | 'email'>): {
  value: string;
  label: string;
} {
  return { value: id, label: `${name} (${email})` };
}

/** The project too, since it carries one's own role. */
export function refreshMembers(): Promise<void> {
  return refresh('/projects/{id}', '/projects/{id}/members');
}
