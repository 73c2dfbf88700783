import { useQuery } from '@tanstack/react-query';
import { LogIn } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery, refresh } from '@/components/platform/queries';
import { Button } from '@/components/ui/button';
import { CopyBlock } from '@/components/ui/copy-button';
import { ConfirmDialog } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { SelectField, TextField } from '@/components/ui/field';
import { FormDialog, useFields } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { OidcChange, OidcProvider, OidcSettings } from '@/lib/protocol/oidc';

const refreshProvider = (): Promise<void> => refresh('/sign-in', '/oidc');

function whoGetsIn({ domains }: OidcProvider): string {
  return domains.length === 0
    ? 'Only invited people get in.'
    : `Invited people get in, and anyone at ${domains.join(', ')}.`;
}

export function SignInTab(): ReactNode {
  const query = useQuery(apiQuery('/oidc'));
  const [dialog, setDialog] = useState<'edit' | 'remove'>();
  const close = (): void => setDialog(undefined);

  return (
    <Section title="Single sign-on" description="An OpenID Connect provider, offered beside passwords.">
      <Loaded query={query} what="settings">
        {({ provider }) =>
          provider ? (
            <div className="flex flex-wrap items-center gap-2 px-3 py-2.5">
              <div className="min-w-0 flex-1 basis-64 wrap-anywhere">
                <p className="font-medium">{provider.name}</p>
                <p className="text-xs text-muted">
                  {provider.issuer} · client {provider.clientId}
                </p>
                <p className="mt-1">{whoGetsIn(provider)}</p>
              </div>
              <Button onClick={() => setDialog('edit')}>Change</Button>
              <Button onClick={() => setDialog('remove')}>Turn off</Button>
            </div>
          ) : (
            <EmptyState
              icon={LogIn}
              title="People sign in with passwords"
              action={
                <Button variant="primary" onClick={() => setDialog('edit')}>
                  Set up a provider
                </Button>
              }
            >
              Connect your company's identity provider, and they can use the account that they have there.
            </EmptyState>
          )
        }
      </Loaded>
      {dialog === 'edit' && query.data && <ProviderDialog settings={query.data} onClose={close} />}
      {dialog === 'remove' && (
        <ConfirmDialog
          title="Turn single sign-on off?"
          description="Berth forgets the provider and its secret. People stay signed in, but those without a password will need a link from you to sign in again."
          action="Turn off"
          onConfirm={() => api.delete('/oidc').then(refreshProvider)}
          onClose={close}
        />
      )}
    </Section>
  );
}

const EMAIL_CHOICES = [
  { value: 'verified', label: 'Only if the provider marks it as verified' },
  { value: 'trusted', label: 'Also if the provider does not say' },
] as const;

type Props = { settings: OidcSettings; onClose: () => void };

function ProviderDialog({ settings: { provider, redirectUri }, onClose }: Props): ReactNode {
  const { name = '', issuer = '', clientId = '', domains = [], trustEmails } = provider ?? {};
  const { values, bind } = useFields({
    name,
    issuer,
    clientId,
    secret: '',
    domains: domains.join(', '),
    emails: trustEmails ? 'trusted' : 'verified',
  });
  const { secret, emails, ...typed } = values;
  const keepsSecret = provider?.issuer === typed.issuer && provider.clientId === typed.clientId;
  const body: OidcChange = {
    ...typed,
    clientSecret: secret || undefined,
    domains: typed.domains.match(/[^\s,;]+/g) ?? [],
    trustEmails: emails === 'trusted',
  };

  return (
    <FormDialog
      title="Identity provider"
      description="At the provider, register Berth as a web application with this redirect URI."
      action="Check and save"
      focusFirst
      onSubmit={() => api.put('/oidc', { body }).then(refreshProvider)}
      onClose={onClose}
    >
      <CopyBlock name="redirect URI" text={redirectUri} />
      <TextField
        label="Name"
        hint={`The button will say "Continue with ${typed.name.trim() || '…'}".`}
        required
        maxLength={40}
        autoCapitalize="words"
        {...bind('name')}
      />
      <TextField
        label="Issuer"
        required
        inputMode="url"
        placeholder="https://login.example.com"
        {...bind('issuer')}
      />
      <div className="grid gap-3 sm:grid-cols-2">
        <TextField label="Client ID" required autoComplete="off" {...bind('clientId')} />
        <TextField
          label="Client secret"
          type="password"
          autoComplete="new-password"
          required={!keepsSecret}
          placeholder={keepsSecret ? 'Unchanged' : undefined}
          {...bind('secret')}
        />
      </div>
      <TextField
        label="Allowed domains"
        hint="Anyone with an email at one of these becomes a member uninvited. Leave it empty to let only invited people in."
        placeholder="example.com, example.org"
        {...bind('domains')}
      />
      <SelectField
        label="Accept an email"
        hint={body.trustEmails && 'Safe only if people cannot set their own email at the provider.'}
        options={EMAIL_CHOICES}
        {...bind('emails')}
      />
    </FormDialog>
  );
}
