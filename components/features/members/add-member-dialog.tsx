import { useMutation, useQuery } from '@tanstack/react-query';
import { Users } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery } from '@/components/platform/queries';
import { Dialog } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { Field, Select } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import { Loaded } from '@/components/ui/loaded';
import type { ProjectRole } from '@/lib/protocol/projects';
import { choiceOf, PROJECT_ROLES } from './members';

type Props = { projectId: string; onAdded: () => Promise<void>; onClose: () => void };

export function AddMemberDialog({ projectId, onAdded, onClose }: Props): ReactNode {
  const query = useQuery({
    ...apiQuery('/projects/{id}/member-candidates', { id: projectId }),
    gcTime: 0,
  });
  const [userId, setUserId] = useState('');
  const [role, setRole] = useState<ProjectRole>('developer');
  const add = useMutation({
    async mutationFn() {
      if (!userId) throw new Error('Choose the person to add.');
      await api.put('/projects/{id}/members/{userId}', { id: projectId, userId, body: { role } });
      await onAdded();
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
              <Field label="Person">
                <Select
                  options={[{ value: '', label: 'Choose…' }, ...users.map(choiceOf)]}
                  value={userId}
                  onValue={setUserId}
                />
              </Field>
              <Field label="Role" hint={PROJECT_ROLES.find(({ value }) => value === role)?.may}>
                <Select options={PROJECT_ROLES} value={role} onValue={setRole} />
              </Field>
              <FormActions action="Add member" submission={add} onCancel={onClose} />
            </Form>
          )
        }
      </Loaded>
    </Dialog>
  );
}
