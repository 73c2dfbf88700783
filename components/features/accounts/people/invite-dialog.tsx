import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { Dialog } from '@/components/ui/dialog';
import { Field, Input, Select } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import type { InstallationRole } from '@/lib/protocol/accounts';
import { createLink, LinkDialog } from './link-dialog';
import { INSTALLATION_ROLES } from './roles';

export function InviteDialog({
  onChanged,
  onClose,
}: {
  onChanged: () => unknown;
  onClose: () => void;
}): ReactNode {
  const [name, setName] = useState('');
  const [email, setEmail] = useState('');
  const [role, setRole] = useState<InstallationRole>('member');
  const invite = useMutation({
    async mutationFn() {
      const added = await api.post('/users', { body: { name, email, role } });
      return { user: added, link: await createLink(added) };
    },
    onSettled: () => onChanged(),
    gcTime: 0,
  });

  if (invite.data) return <LinkDialog {...invite.data} onClose={onClose} />;
  return (
    <Dialog
      title="Invite someone"
      description="Berth sends no mail. You get a link to pass on."
      onClose={onClose}
    >
      <Form onSubmit={invite.mutate}>
        <Field label="Name">
          <Input
            required
            autoComplete="off"
            autoCapitalize="words"
            maxLength={100}
            value={name}
            onValue={setName}
          />
        </Field>
        <Field label="Email">
          <Input type="email" required autoComplete="off" value={email} onValue={setEmail} />
        </Field>
        <Field label="Role" hint={INSTALLATION_ROLES.find(({ value }) => value === role)?.may}>
          <Select options={INSTALLATION_ROLES} value={role} onValue={setRole} />
        </Field>
        <FormActions action="Create link" submission={invite} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
