import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { navigate } from '@/components/platform/link';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { AccountCard } from './account-card';
import { useLinkToken } from './link-token';
import { NewPasswordField } from './new-password-field';
import { useSetupNeeded } from './setup-status';

export function SetupPage(): ReactNode {
  const token = useLinkToken();

  if (useSetupNeeded() === false) {
    return (
      <AccountCard title="Berth is already set up" description="The link works once, and it has been used.">
        <Button variant="primary" className="w-full" onClick={() => navigate('/')}>
          Continue
        </Button>
      </AccountCard>
    );
  }
  return (
    <AccountCard title="Welcome to Berth" description="Create the admin account of this installation.">
      {token ? (
        <AdminForm token={token} />
      ) : (
        <Banner tone="warning">
          This link is incomplete. Open the whole link that Berth printed when it started, with the part after
          #.
        </Banner>
      )}
    </AccountCard>
  );
}

function AdminForm({ token }: { token: string }): ReactNode {
  const [name, setName] = useState('');
  const [email, setEmail] = useState('');
  const [password, setPassword] = useState('');
  const create = useMutation({
    mutationFn: () => api.post('/setup', { body: { token, name, email, password } }),
    onSuccess: () => location.replace('/'),
  });
  return (
    <Form focusFirst onSubmit={create.mutate}>
      <Field label="Name">
        <Input autoComplete="name" autoCapitalize="words" required value={name} onValue={setName} />
      </Field>
      <Field label="Email">
        <Input type="email" autoComplete="username" required value={email} onValue={setEmail} />
      </Field>
      <NewPasswordField label="Password" value={password} onValue={setPassword} />
      <ErrorBanner error={create.error} />
      <Button type="submit" variant="primary" className="mt-1" busy={create.isPending || create.isSuccess}>
        Create account
      </Button>
    </Form>
  );
}
