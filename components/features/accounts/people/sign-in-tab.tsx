import { useQuery, useQueryClient } from '@tanstack/react-query';
import { LogIn } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery, refreshRoutes } from '@/components/platform/queries';
import { Button } from '@/components/ui/button';
import { ConfirmDialog } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { OidcProvider } from '@/lib/protocol/oidc';
import { ProviderDialog } from './provider-dialog';

function whoGetsIn({ domains }: OidcProvider): string {
  return domains.length === 0
    ? 'Only invited people get in.'
    : `Invited people get in, and anyone at ${domains.join(', ')}.`;
}

export function SignInTab(): ReactNode {
  const queries = useQueryClient();
  const query = useQuery(apiQuery('/oidc'));
  const [dialog, setDialog] = useState<'edit' | 'remove'>();
  const close = (): void => setDialog(undefined);
  const changed = (): Promise<void> => refreshRoutes(queries, '/sign-in', '/oidc');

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
      {dialog === 'edit' && query.data && (
        <ProviderDialog settings={query.data} onSaved={changed} onClose={close} />
      )}
      {dialog === 'remove' && (
        <ConfirmDialog
          title="Turn single sign-on off?"
          description="Berth forgets the provider and its secret. People stay signed in, but those without a password will need a link from you to sign in again."
          action="Turn off"
          onConfirm={() => api.delete('/oidc').then(changed)}
          onClose={close}
        />
      )}
    </Section>
  );
}
