import { useMutation, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { refreshRoutes } from '@/components/platform/queries';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Dialog } from '@/components/ui/dialog';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import { Section } from '@/components/ui/section';
import { DetailsDialog } from './details-dialog';
import { NewPasswordField } from './new-password-field';
import { PersonLabel } from './person-label';

export function OwnAccount(): ReactNode {
  const user = useUser();
  const queries = useQueryClient();
  const [state, setState] = useState<'renaming' | 'changing' | 'changed'>();
  const rename = async (details: { name: string }): Promise<void> => {
    await api.patch('/me', { body: details });
    await refreshRoutes(queries, '/me');
  };
  return (
    <Section title="Account">
      <div className="flex flex-wrap items-center gap-3 px-3 py-2.5">
        <PersonLabel person={user} note={user.role === 'admin' ? 'Admin' : undefined} />
        <div className="flex gap-2 max-sm:w-full">
          <Button onClick={() => setState('renaming')}>Change name</Button>
          <Button onClick={() => setState('changing')}>Change password</Button>
        </div>
      </div>
      {state === 'renaming' && (
        <DetailsDialog person={user} onSave={rename} onClose={() => setState(undefined)} />
      )}
      {state === 'changed' && <Banner className="mx-3 mb-3">Your password is changed.</Banner>}
      {state === 'changing' && (
        <PasswordDialog onChanged={() => setState('changed')} onClose={() => setState(undefined)} />
      )}
    </Section>
  );
}

function PasswordDialog({ onChanged, onClose }: { onChanged: () => void; onClose: () => void }): ReactNode {
  const [current, setCurrent] = useState('');
  const [password, setPassword] = useState('');
  const change = useMutation({
    mutationFn: () => api.put('/me/password', { body: { current, password } }),
    onSuccess: onChanged,
  });
  return (
    <Dialog
      title="Change your password"
      description="Your other browsers are signed out. Your API tokens keep working."
      onClose={onClose}
    >
      <Form onSubmit={change.mutate}>
        <Field label="Current password">
          <Input
            type="password"
            autoComplete="current-password"
            required
            value={current}
            onValue={setCurrent}
          />
        </Field>
        <NewPasswordField label="New password" value={password} onValue={setPassword} />
        <FormActions action="Save password" submission={change} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
