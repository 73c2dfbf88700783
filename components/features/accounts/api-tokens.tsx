import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import { KeyRound, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { apiQuery, refreshRoutes } from '@/components/platform/queries';
import { Button } from '@/components/ui/button';
import { ConfirmDialog, Dialog } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { Field, Input, Select } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import { formatMoment } from '@/components/ui/format';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { ShownOnceDialog } from '@/components/ui/shown-once-dialog';
import { TimeAgo } from '@/components/ui/time-ago';
import { type ApiToken, TOKEN_DAYS } from '@/lib/protocol/accounts';

const DAY_MS = 24 * 60 * 60_000;
const LIFETIMES = [
  ...[7, 30, TOKEN_DAYS, 365].map((days) => ({ value: String(days), label: `In ${days} days` })),
  { value: '', label: 'Never' },
];

function expiryInWords({ expiresAt }: ApiToken): string {
  if (expiresAt === null) return 'never expires';
  return `${Date.parse(expiresAt) > Date.now() ? 'expires' : 'expired'} ${formatMoment(expiresAt)}`;
}

export function ApiTokens(): ReactNode {
  const { id } = useUser();
  const queries = useQueryClient();
  const [adding, setAdding] = useState(false);
  const add = (
    <div className="flex shrink-0 items-center gap-3">
      <a href="/api/docs" className="rounded-sm text-accent underline">
        API reference
      </a>
      <Button icon={Plus} onClick={() => setAdding(true)}>
        New token
      </Button>
    </div>
  );

  return (
    <Section title="API tokens" description="A token lets a script act as you." action={add}>
      <TokenList userId={id} />
      {adding && (
        <NewTokenDialog
          id={id}
          onCreated={() => refreshRoutes(queries, '/users/{id}/tokens')}
          onClose={() => setAdding(false)}
        />
      )}
    </Section>
  );
}

export function TokenList({ userId }: { userId: string }): ReactNode {
  const query = useQuery(apiQuery('/users/{id}/tokens', { id: userId }));
  return (
    <Loaded query={query} what="tokens">
      {({ tokens }) =>
        tokens.length === 0 ? (
          <EmptyState icon={KeyRound} title="No tokens yet" />
        ) : (
          <ul className="divide-y">
            {tokens.map((token) => (
              <TokenRow key={token.id} token={token} onRevoked={query.refetch} />
            ))}
          </ul>
        )
      }
    </Loaded>
  );
}

function TokenRow({ token, onRevoked }: { token: ApiToken; onRevoked: () => Promise<unknown> }): ReactNode {
  const [revoking, setRevoking] = useState(false);
  return (
    <li className="flex items-center gap-3 px-3 py-2.5">
      <KeyRound aria-hidden size={16} className="shrink-0 text-muted" />
      <div className="min-w-0 flex-1">
        <p className="truncate font-medium">{token.name}</p>
        <p className="text-xs text-muted">
          Created <TimeAgo at={token.createdAt} /> · {token.lastUsedAt ? 'last used ' : 'never used'}
          {token.lastUsedAt && <TimeAgo at={token.lastUsedAt} />} · {expiryInWords(token)}
        </p>
      </div>
      <Button size="sm" onClick={() => setRevoking(true)}>
        Revoke
      </Button>
      {revoking && (
        <ConfirmDialog
          title={`Revoke ${token.name}?`}
          description="Whatever uses this token loses its access at once."
          action="Revoke token"
          onConfirm={() => api.delete('/tokens/{id}', { id: token.id }).then(() => onRevoked())}
          onClose={() => setRevoking(false)}
        />
      )}
    </li>
  );
}

type NewTokenProps = { id: string; onCreated: () => unknown; onClose: () => void };

function NewTokenDialog({ id, onCreated, onClose }: NewTokenProps): ReactNode {
  const [name, setName] = useState('');
  const [days, setDays] = useState(String(TOKEN_DAYS));
  const create = useMutation({
    mutationFn() {
      const expiresAt = days === '' ? null : new Date(Date.now() + Number(days) * DAY_MS).toISOString();
      return api.post('/users/{id}/tokens', { id, body: { name, expiresAt } });
    },
    onSuccess: () => onCreated(),
    gcTime: 0,
  });

  if (create.data) {
    return (
      <ShownOnceDialog
        title="Copy your token"
        description="This is the only time that Berth shows it."
        name="token"
        secret={create.data.token}
        onClose={onClose}
      />
    );
  }
  return (
    <Dialog title="New API token" description="It can do everything that your account can." onClose={onClose}>
      <Form onSubmit={create.mutate}>
        <Field label="Name" hint="What will use it, so that you know later what revoking it stops.">
          <Input required maxLength={100} value={name} onValue={setName} />
        </Field>
        <Field label="Expires">
          <Select options={LIFETIMES} value={days} onValue={setDays} />
        </Field>
        <FormActions action="Create token" submission={create} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
