import { useQuery, useQueryClient } from '@tanstack/react-query';
import { UserMinus, UserPlus, Users } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { PersonLabel } from '@/components/features/accounts';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { navigate } from '@/components/platform/link';
import { refreshRoutes } from '@/components/platform/queries';
import { Button, IconButton } from '@/components/ui/button';
import { ConfirmedSelect } from '@/components/ui/confirmed-select';
import { ConfirmDialog } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { Member } from '@/lib/protocol/members';
import type { Project } from '@/lib/protocol/projects';
import { AddMemberDialog } from './add-member-dialog';
import { membersQuery, PROJECT_ROLES } from './members';

export function MembersTab({ project }: { project: Project }): ReactNode {
  const queries = useQueryClient();
  const query = useQuery(membersQuery(project.id));
  const [adding, setAdding] = useState(false);
  // The project too, since it carries one's own role.
  const changed = (): Promise<void> => refreshRoutes(queries, '/projects/{id}', '/projects/{id}/members');
  const add = project.role === 'maintainer' && (
    <Button icon={UserPlus} onClick={() => setAdding(true)}>
      Add member
    </Button>
  );
  return (
    <Section title="Members" description="Only they and admins can see this project." action={add}>
      <Loaded query={query} what="members">
        {(members) =>
          members.length === 0 ? (
            <EmptyState icon={Users} title="No members yet" />
          ) : (
            <ul className="divide-y">
              {members.map((member) => (
                <MemberRow key={member.id} project={project} member={member} onChanged={changed} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {adding && (
        <AddMemberDialog projectId={project.id} onAdded={changed} onClose={() => setAdding(false)} />
      )}
    </Section>
  );
}

type RowProps = { project: Project; member: Member; onChanged: () => Promise<void> };

function MemberRow({ project, member, onChanged }: RowProps): ReactNode {
  const user = useUser();
  const [removing, setRemoving] = useState(false);
  const remove = async (): Promise<void> => {
    await api.delete('/projects/{id}/members/{userId}', { id: project.id, userId: member.id });
    if (member.id === user.id && user.role !== 'admin') navigate('/', { replace: true });
    else await onChanged();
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
                  .put('/projects/{id}/members/{userId}', {
                    id: project.id,
                    userId: member.id,
                    body: { role },
                  })
                  .then(onChanged)
              }
            />
          </div>
          <IconButton label={`Remove ${member.name}`} icon={UserMinus} onClick={() => setRemoving(true)} />
        </>
      ) : (
        <span className="text-muted capitalize">{member.role}</span>
      )}
      {removing && (
        <ConfirmDialog
          title={`Remove ${member.name} from ${project.name}?`}
          description="They lose sight of the project at once, and their agents in it stop. Their sessions are kept."
          action="Remove member"
          onConfirm={remove}
          onClose={() => setRemoving(false)}
        />
      )}
    </li>
  );
}
