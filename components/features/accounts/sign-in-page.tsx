import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { AccountCard } from './account-card';
import { returnUrl } from './return-url';
import { useSetupNeeded } from './setup-status';
import { SingleSignOn } from './single-sign-on';

export function SignInPage(): ReactNode {
  const setupNeeded = useSetupNeeded();
  const [email, setEmail] = useState('');
  const [password, setPassword] = useState('');
  const signIn = useMutation({
    mutationFn: () => api.post('/sign-in', { body: { email, password } }),
    onSuccess: () => location.replace(returnUrl(location.href)),
  });

  return (
    <AccountCard title="Sign in to Berth">
      <SingleSignOn />
      <Form focusFirst onSubmit={signIn.mutate}>
        {setupNeeded && (
          <Banner>
            No admin has a password yet. Open the one-time link that Berth printed when it started.
          </Banner>
        )}
        <Field label="Email">
          <Input type="email" autoComplete="username" required value={email} onValue={setEmail} />
        </Field>
        <Field label="Password">
          <Input
            type="password"
            autoComplete="current-password"
            required
            value={password}
            onValue={setPassword}
          />
        </Field>
        <ErrorBanner error={signIn.error} />
        <Button type="submit" variant="primary" className="mt-1" busy={signIn.isPending || signIn.isSuccess}>
          Sign in
        </Button>
      </Form>
    </AccountCard>
  );
}
