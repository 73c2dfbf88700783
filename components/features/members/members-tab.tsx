import { useMutation, useQuery, type UseQueryOptions } from '@tanstack/react-query';
import { UserMinus, UserPlus, Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { PersonLabel } from '@/components/features/accounts';
import { useUser } from '@/components/platform/account';
import { type Answer, api } from '@/components/platform/api';
import { navigate } from '@/components/platform/link';
import { apiQuery, refresh } from '@/components/platform/queries';
import { Button, IconButton } from '@/components/ui/button';
import { Confirm, ConfirmedSelect, Dialog, Opens } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { SelectField } from '@/components/ui/field';
import { Form, useFields } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import { Loaded, LoadedList } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { Member } from '@/lib/protocol/members';
import type { Project, ProjectRole } from '@/lib/protocol/projects';

const PROJECT_ROLES: { value: ProjectRole; label: string; may: string }[] = [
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
function refreshMembers(): Promise<void> {
  return refresh('/projects/{id}', '/projects/{id}/members');
}

export function MembersTab({ project }: { project: Project }): ReactNode {
  const query = useQuery(membersQuery(project.id));
  const add = project.role === 'maintainer' && (
    <Opens dialog={(close) => <AddMemberDialog projectId={project.id} onClose={close} />}>
      <Button icon={UserPlus}>Add member</Button>
    </Opens>
  );
  return (
    <Section title="Members" description="Only they and admins can see this project." action={add}>
      <LoadedList query={query} what="members" empty={<EmptyState icon={Users} title="No members yet" />}>
        {(members) =>
          members.map((member) => <MemberRow key={member.id} project={project} member={member} />)
        }
      </LoadedList>
    </Section>
  );
}

function MemberRow({ project, member }: { project: Project; member: Member }): ReactNode {
  const user = useUser();
  const address = { id: project.id, userId: member.id };
  const remove = async (): Promise<void> => {
    await api.delete('/projects/{id}/members/{userId}', address);
    if (member.id === user.id && user.role !== 'admin') navigate('/', { replace: true });
    else await refreshMembers();
  };

  return (
    <li className="flex items-center gap-2 px-3 py-2.5">
      <PersonLabel person={member} />
      {project.role === 'maintainer' ? (
        <>
          <div className="w-30 shrink-0">
            <ConfirmedSelect
              aria-label={`Role of ${member.name}`}
              options={PROJECT_ROLES}
              value={member.role}
              question={({ label, may }) => ({
                title: `Change the role of ${member.name} to ${label}?`,
                description: may,
                action: 'Change role',
              })}
              onConfirm={(role) =>
                api
                  .put('/projects/{id}/members/{userId}', { ...address, body: { role } })
                  .then(refreshMembers)
              }
            />
          </div>
          <Confirm
            title={`Remove ${member.name} from ${project.name}?`}
            description="They lose sight of the project at once, and their agents in it stop. Their sessions are kept."
            action="Remove member"
            onConfirm={remove}
          >
            <IconButton label={`Remove ${member.name}`} icon={UserMinus} />
          </Confirm>
        </>
      ) : (
        <span className="text-muted capitalize">{member.role}</span>
      )}
    </li>
  );
}

type Props = { projectId: string; onClose: () => void };

function AddMemberDialog({ projectId, onClose }: Props): ReactNode {
  const query = useQuery({
    ...apiQuery('/projects/{id}/member-candidates', { id: projectId }),
    gcTime: 0,
  });
  const { values, bind } = useFields<{ userId: string; role: ProjectRole }>({
    userId: '',
    role: 'developer',
  });
  const { userId, role } = values;
  const add = useMutation({
    async mutationFn() {
      if (!userId) throw new Error('Choose the person to add.');
      await api.put('/projects/{id}/members/{userId}', { id: projectId, userId, body: { role } });
      await refreshMembers();
    },
    onSuccess: onClose,
  });

  return (
    <Dialog
      title="Add a member"
      description="Choose among the people who have an account here."
      onClose={onClose}
    >
      <Loaded query={query} what="people">
        {({ users }) =>
          users.length === 0 ? (
            <EmptyState icon={Users} title="Everyone is already a member">
              An admin can invite more people to Berth.
            </EmptyState>
          ) : (
            <Form onSubmit={add.mutate}>
              <SelectField
                label="Person"
                options={[{ value: '', label: 'Choose…' }, ...users.map(choiceOf)]}
                {...bind('userId')}
              />
              <SelectField
                label="Role"
                hint={PROJECT_ROLES.find(({ value }) => value === role)?.may}
                options={PROJECT_ROLES}
                {...bind('role')}
              />
              <FormActions action="Add member" submission={add} onCancel={onClose} />
            </Form>
          )
        }
      </Loaded>
    </Dialog>
  );
}
