import { useQuery } from '@tanstack/react-query';
import { GitFork, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery, refresh } from '@/components/platform/queries';
import { Button } from '@/components/ui/button';
import { CopyBlock } from '@/components/ui/copy-button';
import { Confirm, Opens } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { TextField } from '@/components/ui/field';
import { FormDialog, useFields } from '@/components/ui/form';
import { LoadedList } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { FORGES } from '@/lib/protocol/forge';
import { FORGE_SCOPES, type ForgeApplication } from '@/lib/protocol/forge-accounts';
import { FIRST_SITE, SiteFields, shortUrl } from './site-fields';

const refreshApplications = (): Promise<void> => refresh('/forge-applications');

export function ForgeApplications(): ReactNode {
  const query = useQuery(apiQuery('/forge-applications'));
  const redirectUri = query.data?.redirectUri;
  const add = redirectUri && (
    <Opens dialog={(close) => <ApplicationDialog redirectUri={redirectUri} onClose={close} />}>
      <Button icon={Plus}>Add application</Button>
    </Opens>
  );
  const empty = (
    <EmptyState icon={GitFork} title="People link their accounts with tokens">
      Register Berth on a forge, and they only have to approve.
    </EmptyState>
  );
  return (
    <Section
      title="OAuth applications"
      description="For linking accounts on GitHub, GitLab or Gitea."
      action={add}
    >
      <LoadedList query={query} what="applications" empty={empty}>
        {({ applications }) =>
          applications.map((each) => <ApplicationRow key={each.id} application={each} />)
        }
      </LoadedList>
    </Section>
  );
}

function ApplicationRow({ application }: { application: ForgeApplication }): ReactNode {
  const { id, kind, clientId } = application;
  return (
    <li className="flex items-center gap-3 px-3 py-2.5">
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p className="font-medium">{shortUrl(application)}</p>
        <p className="text-xs text-muted">
          {FORGES[kind].name} · client {clientId}
        </p>
      </div>
      <Confirm
        title={`Remove the application on ${shortUrl(application)}?`}
        description="Accounts that were linked through it work until their tokens expire. To change only its secret, add it again."
        action="Remove"
        onConfirm={() => api.delete('/forge-applications/{id}', { id }).then(refreshApplications)}
      >
        <Button size="sm">Remove</Button>
      </Confirm>
    </li>
  );
}

function ApplicationDialog({
  redirectUri,
  onClose,
}: {
  redirectUri: string;
  onClose: () => void;
}): ReactNode {
  const [site, setSite] = useState(FIRST_SITE);
  const { values, bind } = useFields({ clientId: '', clientSecret: '' });
  return (
    <FormDialog
      title="OAuth application"
      description="On the forge, register Berth as a confidential application with this redirect URI."
      action="Save"
      onSubmit={() =>
        api.post('/forge-applications', { body: { ...site, ...values } }).then(refreshApplications)
      }
      onClose={onClose}
    >
      <CopyBlock name="redirect URI" text={redirectUri} />
      <SiteFields value={site} onValue={setSite} />
      <TextField
        label="Client ID"
        hint={`Berth asks for the scopes ${FORGE_SCOPES[site.kind].join(', ')}.`}
        required
        autoComplete="off"
        {...bind('clientId')}
      />
      <TextField
        label="Client secret"
        type="password"
        autoComplete="new-password"
        required
        {...bind('clientSecret')}
      />
    </FormDialog>
  );
}
