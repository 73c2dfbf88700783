import { useQuery } from '@tanstack/react-query';
import { KeyRound, Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery, refresh } from '@/components/platform/queries';
import { Button, IconButton } from '@/components/ui/button';
import { Confirm, Opens } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { TextField } from '@/components/ui/field';
import { FormDialog, useFields } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import type { RegistryLogin } from '@/lib/protocol/registries';

const ROUTE = '/projects/{id}/registries/{registry}';
const changed = (): Promise<void> => refresh('/projects/{id}/registries', '/projects/{id}/setup');

export function RegistryLogins({
  projectId: id,
  maintains,
}: {
  projectId: string;
  maintains: boolean;
}): ReactNode {
  const query = useQuery(apiQuery('/projects/{id}/registries', { id }));
  return (
    <Section
      title="Registry logins"
      description="For private images: the sandbox’s, services’ and a Dockerfile’s FROM."
      action={
        maintains && (
          <Opens dialog={(close) => <LoginDialog id={id} onClose={close} />}>
            <Button icon={Plus}>Add login</Button>
          </Opens>
        )
      }
    >
      <Loaded query={query} what="logins">
        {({ logins }) =>
          logins.length === 0 ? (
            <EmptyState icon={KeyRound} title="No logins">
              Public images need none.
            </EmptyState>
          ) : (
            <ul className="divide-y">
              {logins.map((login) => (
                <Row key={login.registry} id={id} login={login} maintains={maintains} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}

function Row({ id, login, maintains }: { id: string; login: RegistryLogin; maintains: boolean }): ReactNode {
  const { registry, username, savedAt, fault } = login;
  return (
    <li aria-label={registry} className="flex items-center gap-2 px-3 py-2">
      <div className="grid min-w-0 flex-1 items-center gap-x-3 text-xs wrap-anywhere sm:grid-cols-[14rem_minmax(0,1fr)]">
        <code className="font-medium">{registry}</code>
        {fault ? (
          <span className="text-danger">{fault}</span>
        ) : (
          <span className="text-muted">
            {username} · saved <TimeAgo at={savedAt} />
          </span>
        )}
      </div>
      {maintains && (
        <>
          <Opens dialog={(close) => <LoginDialog id={id} before={login} onClose={close} />}>
            <Button size="sm">Replace</Button>
          </Opens>
          <Confirm
            title={`Remove the login for ${registry}?`}
            description="Sandboxes and services that need its private images no longer start."
            action="Remove"
            onConfirm={() => api.delete(ROUTE, { id, registry }).then(changed)}
          >
            <IconButton size="sm" icon={Trash2} label={`Remove the login for ${registry}`} />
          </Confirm>
        </>
      )}
    </li>
  );
}

function LoginDialog({
  id,
  before,
  onClose,
}: {
  id: string;
  before?: RegistryLogin;
  onClose: () => void;
}): ReactNode {
  const { values, bind } = useFields({
    registry: before?.registry ?? '',
    username: before?.username ?? '',
    password: '',
  });
  const { registry, ...body } = values;
  return (
    <FormDialog
      title={before ? `Replace the login for ${before.registry}` : 'Add a registry login'}
      description="It is stored encrypted and never shown again. No sandbox and no other project gets it."
      action="Save"
      focusFirst
      onSubmit={() => api.put(ROUTE, { id, registry: registry.trim(), body }).then(changed)}
      onClose={onClose}
    >
      {!before && (
        <TextField
          label="Registry"
          hint="Its host, as in your images’ names. Docker Hub is docker.io. A login that is there for it is replaced."
          required
          placeholder="ghcr.io"
          {...bind('registry')}
        />
      )}
      <TextField label="User name" required autoComplete="off" {...bind('username')} />
      <TextField
        label="Password or token"
        hint="It only needs to read images."
        type="password"
        required
        autoComplete="new-password"
        {...bind('password')}
      />
    </FormDialog>
  );
}
