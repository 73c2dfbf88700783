import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { navigate } from '@/components/platform/link';
import { routeKey } from '@/components/platform/queries';
import { ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { Loading } from '@/components/ui/spinner';
import { AccountCard } from './account-card';
import { useLinkToken } from './link-token';
import { NewPasswordField } from './new-password-field';

/** Where an invitation or a reset link leads. */
export function ChoosePasswordPage(): ReactNode {
  const token = useLinkToken();
  const [password, setPassword] = useState('');
  const { data: holder, error } = useQuery({
    queryKey: routeKey('/password-link/check', { body: { token } }),
    queryFn: () => api.post('/password-link/check', { body: { token } }),
  });
  const choose = useMutation({
    mutationFn: () => api.post('/password-link/use', { body: { token, password } }),
    onSuccess: () => location.replace('/'),
  });

  return (
    <AccountCard title="Choose a password" description={holder && `For the Berth account of ${holder.name}.`}>
      {holder ? (
        <Form onSubmit={choose.mutate}>
          <Field label="Email">
            <Input
              type="email"
              autoComplete="username"
              readOnly
              value={holder.email}
              className="text-muted"
            />
          </Field>
          <NewPasswordField label="Password" value={password} onValue={setPassword} />
          <ErrorBanner error={choose.error} />
          <Button
            type="submit"
            variant="primary"
            className="mt-1"
            busy={choose.isPending || choose.isSuccess}
          >
            Save and sign in
          </Button>
        </Form>
      ) : error ? (
        <div className="flex flex-col gap-3">
          <ErrorBanner error={error} />
          <Button onClick={() => navigate('/sign-in')}>Go to sign-in</Button>
        </div>
      ) : (
        <Loading label="Checking the link…" />
      )}
    </AccountCard>
  );
}
