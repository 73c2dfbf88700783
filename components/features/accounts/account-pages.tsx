import { useMutation, useQuery } from '@tanstack/react-query';
import { LogIn } from 'lucide-react';
import { type ReactNode, useEffect, useSyncExternalStore } from 'react';
import { UserContext } from '@/components/platform/account';
import { api, hasStatus } from '@/components/platform/api';
import { navigate } from '@/components/platform/link';
import { followChanges } from '@/components/platform/live';
import { apiQuery, routeKey } from '@/components/platform/queries';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { ErrorState } from '@/components/ui/empty-state';
import { TextField } from '@/components/ui/field';
import { Form, useFields } from '@/components/ui/form';
import { Logo } from '@/components/ui/logo';
import { Loading } from '@/components/ui/spinner';
import { password } from '@/lib/protocol/accounts';
import { OIDC_FAILURES, oidcFailure } from '@/lib/protocol/oidc';
import { returnUrl } from './return-url';

type Props = { title: string; description?: string; children: ReactNode };

/** The frame of the pages that come before sign-in. */
function AccountCard({ title, description, children }: Props): ReactNode {
  return (
    <main className="flex min-h-dvh flex-col items-center bg-panel px-4 pt-[14vh] pb-8">
      <title>{title}</title>
      <Logo size={36} />
      <h1 className="mt-4 text-xl font-semibold">{title}</h1>
      {description && <p className="mt-1 max-w-sm text-center text-muted">{description}</p>}
      <div className="mt-6 w-full max-w-sm rounded-lg border bg-canvas p-5">{children}</div>
    </main>
  );
}

type FormProps = {
  action: string;
  focusFirst?: boolean;
  onSubmit: () => Promise<unknown>;
  next?: string;
  children: ReactNode;
};

/** A form that signs in. It stays busy until the next page has loaded. */
function SignInForm({ action, focusFirst, onSubmit, next = '/', children }: FormProps): ReactNode {
  const submit = useMutation({ mutationFn: onSubmit, onSuccess: () => location.replace(next) });
  return (
    <Form focusFirst={focusFirst} onSubmit={submit.mutate}>
      {children}
      <ErrorBanner error={submit.error} />
      <Button type="submit" variant="primary" className="mt-1" busy={submit.isPending || submit.isSuccess}>
        {action}
      </Button>
    </Form>
  );
}

function onHashChange(changed: () => void): () => void {
  addEventListener('hashchange', changed);
  return () => removeEventListener('hashchange', changed);
}

/** The secret of a one-time link. In the fragment, it reaches no log and no Referer header. */
function useLinkToken(): string {
  return useSyncExternalStore(onHashChange, () => location.hash.slice(1));
}

/** Whether the installation still lacks its first admin; undefined until that is known. */
function useSetupNeeded(): boolean | undefined {
  return useQuery(apiQuery('/setup')).data?.needed;
}

export function SignInPage(): ReactNode {
  const setupNeeded = useSetupNeeded();
  const { values, bind } = useFields({ email: '', password: '' });
  const signIn = (): Promise<unknown> => api.post('/sign-in', { body: values });

  return (
    <AccountCard title="Sign in to Berth">
      <SingleSignOn />
      <SignInForm action="Sign in" focusFirst onSubmit={signIn} next={returnUrl(location.href)}>
        {setupNeeded && (
          <Banner>
            No admin has a password yet. Open the one-time link that Berth printed when it started.
          </Banner>
        )}
        <TextField label="Email" type="email" autoComplete="username" required {...bind('email')} />
        <TextField
          label="Password"
          type="password"
          autoComplete="current-password"
          required
          {...bind('password')}
        />
      </SignInForm>
    </AccountCard>
  );
}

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
  const { values, bind } = useFields({ name: '', email: '', password: '' });
  const create = (): Promise<unknown> => api.post('/setup', { body: { token, ...values } });
  return (
    <SignInForm action="Create account" focusFirst onSubmit={create}>
      <TextField label="Name" autoComplete="name" autoCapitalize="words" required {...bind('name')} />
      <TextField label="Email" type="email" autoComplete="username" required {...bind('email')} />
      <NewPasswordField label="Password" {...bind('password')} />
    </SignInForm>
  );
}

/** Where an invitation or a reset link leads. */
export function ChoosePasswordPage(): ReactNode {
  const token = useLinkToken();
  const { data: holder, error } = useQuery({
    queryKey: routeKey('/password-link/check', { body: { token } }),
    queryFn: () => api.post('/password-link/check', { body: { token } }),
  });
  const { values, bind } = useFields({ password: '' });
  const choose = (): Promise<unknown> => api.post('/password-link/use', { body: { token, ...values } });

  return (
    <AccountCard title="Choose a password" description={holder && `For the Berth account of ${holder.name}.`}>
      {holder ? (
        <SignInForm action="Save and sign in" onSubmit={choose}>
          <TextField
            label="Email"
            type="email"
            autoComplete="username"
            readOnly
            value={holder.email}
            className="text-muted"
          />
          <NewPasswordField label="Password" {...bind('password')} />
        </SignInForm>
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

/** What the identity provider is called, if there is one. */
export function useProviderName(): string | undefined {
  return useQuery(apiQuery('/sign-in')).data?.oidc?.name;
}

/** Shows nothing unless an admin has set a provider. */
function SingleSignOn(): ReactNode {
  const name = useProviderName();
  const start = useMutation({
    mutationFn: () => api.post('/oidc/start', { body: { next: returnUrl(location.href) } }),
    onSuccess: ({ url }) => location.assign(url),
  });
  if (!name) return null;

  const failure = oidcFailure.safeParse(new URLSearchParams(location.search).get('error')).data;
  const problem = start.isIdle ? failure && OIDC_FAILURES[failure] : start.error?.message;
  return (
    <div className="mb-3 flex flex-col gap-3">
      {problem && <Banner tone="danger">{problem}</Banner>}
      <Button icon={LogIn} busy={start.isPending} onClick={() => start.mutate()}>
        <span className="truncate">Continue with {name}</span>
      </Button>
      <p className="flex items-center gap-2 text-xs text-muted before:h-px before:flex-1 before:bg-line after:h-px after:flex-1 after:bg-line">
        or
      </p>
    </div>
  );
}

type NewPasswordFieldProps = { label: string; value: string; onValue: (value: string) => void };

export function NewPasswordField({ label, ...input }: NewPasswordFieldProps): ReactNode {
  return (
    <TextField
      label={label}
      hint={`At least ${password.minLength} characters.`}
      type="password"
      autoComplete="new-password"
      required
      {...input}
    />
  );
}

/** Shows its children once it is known who is signed in. On a 401 the API client leaves for the sign-in page. */
export function SignedIn({ children }: { children: ReactNode }): ReactNode {
  const { data, error, refetch } = useQuery(apiQuery('/me'));
  useEffect(() => data && followChanges(), [data]);
  if (data) return <UserContext value={data}>{children}</UserContext>;
  return (
    <main className="h-dvh">
      <title>Berth</title>
      {error && !hasStatus(error, 401) ? (
        <ErrorState title="Berth could not be loaded" error={error} onRetry={refetch} />
      ) : (
        <Loading label="Loading…" />
      )}
    </main>
  );
}
