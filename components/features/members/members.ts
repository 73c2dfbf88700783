import type { UseQueryOptions } from '@tanstack/react-query';
import { api } from '@/components/platform/api';
import { type Member, memberList } from '@/lib/protocol/members';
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

export function membersQuery(projectId: string): UseQueryOptions<Member[]> {
  return {
    queryKey: ['project', projectId, 'members'],
    queryFn: async () => (await api.get(`/projects/${projectId}/members`, memberList)).members,
  };
}

/** A person as one choice in a list, where two may share a name. */
export function choiceOf({ id, name, email }: Pick<Member, 'id' | 'name' | 'email'>): {
  value: string;
  label: string;
} {
  return { value: id, label: `${name} (${email})` };
}
