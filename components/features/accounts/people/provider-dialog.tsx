import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { CopyBlock } from '@/components/ui/copy-button';
import { Dialog } from '@/components/ui/dialog';
import { Field, Input, Select } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import type { OidcChange, OidcSettings } from '@/lib/protocol/oidc';

const EMAIL_CHOICES = [
  { value: 'verified', label: 'Only if the provider marks it as verified' },
  { value: 'trusted', label: 'Also if the provider does not say' },
] as const;

type Props = { settings: OidcSettings; onSaved: () => Promise<unknown>; onClose: () => void };

export function ProviderDialog({ settings: { provider, redirectUri }, onSaved, onClose }: Props): ReactNode {
  const [name, setName] = useState(provider?.name ?? '');
  const [issuer, setIssuer] = useState(provider?.issuer ?? '');
  const [clientId, setClientId] = useState(provider?.clientId ?? '');
  const [secret, setSecret] = useState('');
  const [domains, setDomains] = useState(provider?.domains.join(', ') ?? '');
  const [trustEmails, setTrustEmails] = useState(provider?.trustEmails ?? false);
  const keepsSecret = provider?.issuer === issuer && provider.clientId === clientId;
  const change: OidcChange = {
    name,
    issuer,
    clientId,
    clientSecret: secret || undefined,
    domains: domains.match(/[^\s,;]+/g) ?? [],
    trustEmails,
  };
  const save = useMutation({
    mutationFn: () => api.put('/oidc', { body: change }).then(onSaved),
    onSuccess: onClose,
  });

  return (
    <Dialog
      title="Identity provider"
      description="At the provider, register Berth as a web application with this redirect URI."
      onClose={onClose}
    >
      <Form focusFirst onSubmit={save.mutate}>
        <CopyBlock name="redirect URI" text={redirectUri} />
        <Field label="Name" hint={`The button will say "Continue with ${name.trim() || '…'}".`}>
          <Input required maxLength={40} autoCapitalize="words" value={name} onValue={setName} />
        </Field>
        <Field label="Issuer">
          <Input
            required
            inputMode="url"
            placeholder="https://login.example.com"
            value={issuer}
            onValue={setIssuer}
          />
        </Field>
        <div className="grid gap-3 sm:grid-cols-2">
          <Field label="Client ID">
            <Input required autoComplete="off" value={clientId} onValue={setClientId} />
          </Field>
          <Field label="Client secret">
            <Input
              type="password"
              autoComplete="new-password"
              required={!keepsSecret}
              placeholder={keepsSecret ? 'Unchanged' : undefined}
              value={secret}
              onValue={setSecret}
            />
          </Field>
        </div>
        <Field
          label="Allowed domains"
          hint="Anyone with an email at one of these becomes a member uninvited. Leave it empty to let only invited people in."
        >
          <Input placeholder="example.com, example.org" value={domains} onValue={setDomains} />
        </Field>
        <Field
          label="Accept an email"
          hint={trustEmails && 'Safe only if people cannot set their own email at the provider.'}
        >
          <Select
            options={EMAIL_CHOICES}
            value={trustEmails ? 'trusted' : 'verified'}
            onValue={(choice) => setTrustEmails(choice === 'trusted')}
          />
        </Field>
        <FormActions action="Check and save" submission={save} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
