import { useQuery } from '@tanstack/react-query';
import { KeyRound, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { apiQuery, refresh } from '@/components/platform/queries';
import { Button } from '@/components/ui/button';
import { Confirm, Opens, ShownOnceDialog } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { SelectField, TextField } from '@/components/ui/field';
import { FormDialog, useFields } from '@/components/ui/form';
import { expiryAfter, formatMoment } from '@/components/ui/format';
import { LoadedList } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import { type ApiToken, TOKEN_DAYS } from '@/lib/protocol/accounts';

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
  const add = (
    <div className="flex shrink-0 items-center gap-3">
      <a href="/api/docs" className="rounded-sm text-accent underline">
        API reference
      </a>
      <Opens dialog={(close) => <NewTokenDialog id={id} onClose={close} />}>
        <Button icon={Plus}>New token</Button>
      </Opens>
    </div>
  );

  return (
    <Section title="API tokens" description="A token lets a script act as you." action={add}>
      <TokenList userId={id} />
    </Section>
  );
}

export function TokenList({ userId }: { userId: string }): ReactNode {
  const query = useQuery(apiQuery('/users/{id}/tokens', { id: userId }));
  return (
    <LoadedList query={query} what="tokens" empty={<EmptyState icon={KeyRound} title="No tokens yet" />}>
      {({ tokens }) => tokens.map((token) => <TokenRow key={token.id} token={token} />)}
    </LoadedList>
  );
}

function TokenRow({ token }: { token: ApiToken }): ReactNode {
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
      <Confirm
        title={`Revoke ${token.name}?`}
        description="Whatever uses this token loses its access at once."
        action="Revoke token"
        onConfirm={() =>
          api.delete('/tokens/{id}', { id: token.id }).then(() => refresh('/users/{id}/tokens'))
        }
      >
        <Button size="sm">Revoke</Button>
      </Confirm>
    </li>
  );
}

function NewTokenDialog({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const { values, bind } = useFields({ name: '', days: String(TOKEN_DAYS) });
  const [secret, setSecret] = useState<string>();
  const create = async (): Promise<string> => {
    const body = { name: values.name, expiresAt: expiryAfter(values.days) };
    const { token } = await api.post('/users/{id}/tokens', { id, body });
    await refresh('/users/{id}/tokens');
    return token;
  };

  if (secret) {
    return (
      <ShownOnceDialog
        title="Copy your token"
        description="This is the only time that Berth shows it."
        name="token"
        secret={secret}
        onClose={onClose}
      />
    );
  }
  return (
    <FormDialog
      title="New API token"
      description="It can do everything that your account can."
      action="Create token"
      onSubmit={create}
      onDone={setSecret}
      onClose={onClose}
    >
      <TextField
        label="Name"
        hint="What will use it, so that you know later what revoking it stops."
        required
        maxLength={100}
        {...bind('name')}
      />
      <SelectField label="Expires" options={LIFETIMES} {...bind('days')} />
    </FormDialog>
  );
}
