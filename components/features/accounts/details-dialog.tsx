import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Dialog } from '@/components/ui/dialog';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import type { User } from '@/lib/protocol/accounts';

type Props = {
  person: User;
  withEmail?: boolean;
  onSave: (details: { name: string; email?: string }) => Promise<unknown>;
  onClose: () => void;
};

export function DetailsDialog({ person, withEmail = false, onSave, onClose }: Props): ReactNode {
  const [name, setName] = useState(person.name);
  const [email, setEmail] = useState(person.email);
  // A provider may have sent an address that Berth would not take from a form.
  const save = useMutation({
    mutationFn: () => onSave(email === person.email ? { name } : { name, email }),
    onSuccess: onClose,
  });
  return (
    <Dialog
      title={withEmail ? `Edit ${person.name}` : 'Change your name'}
      description={`New messages, and the commits of new sessions, carry the change.${withEmail ? '' : ' An admin can change your email.'}`}
      onClose={onClose}
    >
      <Form onSubmit={save.mutate}>
        <Field label="Name">
          <Input required autoCapitalize="words" maxLength={100} value={name} onValue={setName} />
        </Field>
        {withEmail && (
          <Field
            label="Email"
            hint="They sign in with it, and a change ends an unused link. Until their first single sign-on, whoever has this address at the provider gets the account."
          >
            <Input type="email" required autoComplete="off" value={email} onValue={setEmail} />
          </Field>
        )}
        <FormActions action="Save" submission={save} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
