import { type ReactNode, useState } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { refresh } from '@/components/platform/queries';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { TextField } from '@/components/ui/field';
import { FormDialog, useFields } from '@/components/ui/form';
import { Section } from '@/components/ui/section';
import type { User } from '@/lib/protocol/accounts';
import { NewPasswordField } from './account-pages';
import { PersonLabel } from './person-label';

export function OwnAccount(): ReactNode {
  const user = useUser();
  const [state, setState] = useState<'renaming' | 'changing' | 'changed'>();
  const rename = async (details: { name: string }): Promise<void> => {
    await api.patch('/me', { body: details });
    await refresh('/me');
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
  const { values, bind } = useFields({ current: '', password: '' });
  return (
    <FormDialog
      title="Change your password"
      description="Your other browsers are signed out. Your API tokens keep working."
      action="Save password"
      onSubmit={() => api.put('/me/password', { body: values })}
      onDone={onChanged}
      onClose={onClose}
    >
      <TextField
        label="Current password"
        type="password"
        autoComplete="current-password"
        required
        {...bind('current')}
      />
      <NewPasswordField label="New password" {...bind('password')} />
    </FormDialog>
  );
}

type Props = {
  person: User;
  withEmail?: boolean;
  onSave: (details: { name: string; email?: string }) => Promise<unknown>;
  onClose: () => void;
};

export function DetailsDialog({ person, withEmail = false, onSave, onClose }: Props): ReactNode {
  const { values, bind } = useFields({ name: person.name, email: person.email });
  // A provider may have sent an address that Berth would not take from a form.
  const details = values.email === person.email ? { name: values.name } : values;
  return (
    <FormDialog
      title={withEmail ? `Edit ${person.name}` : 'Change your name'}
      description={`New messages, and the commits of new sessions, carry the change.${withEmail ? '' : ' An admin can change your email.'}`}
      action="Save"
      onSubmit={() => onSave(details)}
      onClose={onClose}
    >
      <TextField label="Name" required autoCapitalize="words" maxLength={100} {...bind('name')} />
      {withEmail && (
        <TextField
          label="Email"
          hint="They sign in with it, and a change ends an unused link. Until their first single sign-on, whoever has this address at the provider gets the account."
          type="email"
          required
          autoComplete="off"
          {...bind('email')}
        />
      )}
    </FormDialog>
  );
}
