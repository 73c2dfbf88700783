import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { refresh } from '@/components/platform/queries';
import { ShownOnceDialog } from '@/components/ui/dialog';
import { SelectField, TextField } from '@/components/ui/field';
import { FormDialog, useFields } from '@/components/ui/form';
import { formatMoment } from '@/components/ui/format';
import type { InstallationRole, PasswordLink, User } from '@/lib/protocol/accounts';
import { useProviderName } from '../account-pages';

export const INSTALLATION_ROLES: { value: InstallationRole; label: string; may: string }[] = [
  { value: 'member', label: 'Member', may: 'A member sees only the projects that they add or are added to.' },
  {
    value: 'admin',
    label: 'Admin',
    may: 'An admin runs this console, and can do everything in every project and session, private ones included.',
  },
];

export function createLink({ id }: User): Promise<PasswordLink> {
  return api.post('/users/{id}/password-link', { id });
}

export function LinkDialog({
  user,
  link,
  resets = false,
  onClose,
}: {
  user: User;
  link: PasswordLink;
  resets?: boolean;
  onClose: () => void;
}): ReactNode {
  const provider = useProviderName();
  const until = formatMoment(link.expiresAt);
  return (
    <ShownOnceDialog
      title={`Send this link to ${user.name}`}
      description={`Whoever opens it chooses the password for ${user.email}. It works once, until ${until}, and Berth shows it only now.${resets ? ' Using it ends their sign-ins, API tokens and links to forge accounts.' : ''}`}
      name="link"
      secret={link.url}
      onClose={onClose}
    >
      {provider && <p className="text-muted">To sign in with {provider} instead, they need no link.</p>}
    </ShownOnceDialog>
  );
}

type Invited = { user: User; link: PasswordLink };

export function InviteDialog({ onClose }: { onClose: () => void }): ReactNode {
  const { values, bind } = useFields<Pick<User, 'name' | 'email' | 'role'>>({
    name: '',
    email: '',
    role: 'member',
  });
  const [invited, setInvited] = useState<Invited>();
  const invite = async (): Promise<Invited> => {
    const user = await api.post('/users', { body: values });
    return { user, link: await createLink(user).finally(() => refresh('/users')) };
  };

  if (invited) return <LinkDialog {...invited} onClose={onClose} />;
  return (
    <FormDialog
      title="Invite someone"
      description="Berth sends no mail. You get a link to pass on."
      action="Create link"
      onSubmit={invite}
      onDone={setInvited}
      onClose={onClose}
    >
      <TextField
        label="Name"
        required
        autoComplete="off"
        autoCapitalize="words"
        maxLength={100}
        {...bind('name')}
      />
      <TextField label="Email" type="email" required autoComplete="off" {...bind('email')} />
      <SelectField
        label="Role"
        hint={INSTALLATION_ROLES.find(({ value }) => value === values.role)?.may}
        options={INSTALLATION_ROLES}
        {...bind('role')}
      />
    </FormDialog>
  );
}
