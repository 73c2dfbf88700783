import { useMutation, useQuery } from '@tanstack/react-query';
import { GitFork, Plus } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { Link, navigate } from '@/components/platform/link';
import { apiQuery, refresh } from '@/components/platform/queries';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Confirm, Opens } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { TextField } from '@/components/ui/field';
import { FormDialog } from '@/components/ui/form';
import { LoadedList } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import { FORGES } from '@/lib/protocol/forge';
import { FORGE_SCOPES, type ForgeAccount } from '@/lib/protocol/forge-accounts';
import { FIRST_SITE, type Site, SiteFields, shortUrl } from './site-fields';

const refreshAccounts = (): Promise<void> =>
  refresh('/users/{id}/forge-accounts', '/projects/{id}/forge-account');

/** Takes what a forge has put in this page's address. */
async function finishLinking(answer: URLSearchParams): Promise<ForgeAccount> {
  const [state, code, error] = ['state', 'code', 'error'].map((name) => answer.get(name));
  // Anyone can write an address, so none of its text is shown.
  if (error === 'access_denied') throw new Error('Nothing was linked: you did not approve.');
  if (!state || !code)
    throw new Error('Nothing was linked: the forge refused. An admin can check its OAuth application.');
  const account = await api.post('/me/forge-accounts/oauth/finish', { body: { state, code } });
  await refreshAccounts();
  return account;
}

export function OwnForgeAccounts(): ReactNode {
  const { id } = useUser();
  const { mutate, ...linking } = useMutation({ mutationFn: finishLinking });
  useEffect(() => {
    const answer = new URLSearchParams(location.search);
    if (!answer.has('state')) return;
    navigate(location.pathname, { replace: true });
    mutate(answer);
  }, [mutate]);

  const add = (
    <Opens dialog={(close) => <LinkDialog site={FIRST_SITE} onClose={close} />}>
      <Button icon={Plus}>Link account</Button>
    </Opens>
  );
  return (
    <Section
      title="Forge accounts"
      description="Your pushes, pull requests and replies go out as you."
      action={add}
    >
      {linking.isPending && (
        <Banner flush busy>
          Linking your account…
        </Banner>
      )}
      {linking.error && (
        <Banner flush tone="danger">
          {linking.error.message}
        </Banner>
      )}
      <LinkedAccounts userId={id} />
    </Section>
  );
}

export function LinkedAccounts({ userId }: { userId: string }): ReactNode {
  const query = useQuery(apiQuery('/users/{id}/forge-accounts', { id: userId }));
  const empty = (
    <EmptyState icon={GitFork} title="No account is linked">
      Each project’s own credential serves, and the text names the person.
    </EmptyState>
  );
  return (
    <LoadedList query={query} what="accounts" empty={empty}>
      {({ accounts }) =>
        accounts.map((account) => <AccountRow key={account.url} userId={userId} account={account} />)
      }
    </LoadedList>
  );
}

function AccountRow({ userId, account }: { userId: string; account: ForgeAccount }): ReactNode {
  const { id: accountId, login, kind, url, method, lapsed, linkedAt } = account;
  const isOwn = useUser().id === userId;
  const unlink = (): Promise<void> =>
    api.delete('/users/{id}/forge-accounts/{accountId}', { id: userId, accountId }).then(refreshAccounts);
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-1.5 px-3 py-2.5">
      <GitFork aria-hidden size={16} className="shrink-0 text-muted" />
      <div className="min-w-0 flex-1 basis-48">
        <p className="font-medium wrap-anywhere">
          {login} on {shortUrl(account)}
        </p>
        <p className="text-xs text-muted">
          {FORGES[kind].name} · linked by {method === 'oauth' ? 'OAuth' : 'a token'} <TimeAgo at={linkedAt} />
        </p>
        {lapsed && <p className="text-xs text-danger">The link has expired or was revoked.</p>}
      </div>
      <div className="flex gap-2">
        {lapsed && isOwn && (
          <Opens dialog={(close) => <LinkDialog site={{ kind, url }} onClose={close} />}>
            <Button size="sm">Link again</Button>
          </Opens>
        )}
        <Confirm
          title={`Unlink ${login}?`}
          description={`Berth forgets the token, and projects’ own credentials serve again. It stays valid on ${shortUrl(account)} until it is revoked there.`}
          action="Unlink"
          onConfirm={unlink}
        >
          <Button size="sm">Unlink</Button>
        </Confirm>
      </div>
    </li>
  );
}

function LinkDialog({ site: first, onClose }: { site: Site; onClose: () => void }): ReactNode {
  const [site, setSite] = useState(first);
  const [token, setToken] = useState('');
  const applications = useQuery(apiQuery('/forge-applications')).data?.applications ?? [];
  const start = useMutation({
    mutationFn: (applicationId: string) =>
      api.post('/me/forge-accounts/oauth/start', { body: { applicationId } }),
    onSuccess: ({ url }) => location.assign(url),
  });
  return (
    <FormDialog
      title="Link a forge account"
      description="Berth stores the token encrypted and sends it only to that forge. It never enters a sandbox."
      action="Link with token"
      onSubmit={() => api.post('/me/forge-accounts', { body: { ...site, token } }).then(refreshAccounts)}
      onClose={onClose}
    >
      {applications.map((application) => (
        <Button
          key={application.id}
          icon={GitFork}
          busy={start.variables === application.id && !start.isError}
          onClick={() => start.mutate(application.id)}
        >
          <span className="truncate">Continue with {shortUrl(application)}</span>
        </Button>
      ))}
      <ErrorBanner error={start.error} />
      {applications.length > 0 && <p className="text-center text-xs text-muted">or paste a token</p>}
      <SiteFields value={site} onValue={setSite} />
      <TextField
        label="Access token"
        hint={`It needs the scopes ${FORGE_SCOPES[site.kind].join(', ')}.`}
        type="password"
        autoComplete="new-password"
        required
        value={token}
        onValue={setToken}
      />
    </FormDialog>
  );
}

/** One line on whose name the person's pushes and pull requests will carry. */
export function ActingAs({ projectId }: { projectId: string }): ReactNode {
  const { account, linkable } =
    useQuery(apiQuery('/projects/{id}/forge-account', { id: projectId })).data ?? {};
  if (!account && !linkable) return null;
  const settings = (text: string): ReactNode => (
    <Link href="/settings" className="rounded-sm text-accent underline">
      {text}
    </Link>
  );
  return (
    <p className="text-xs text-muted wrap-anywhere">
      {!account ? (
        <>You publish with the project’s credential. {settings('Link your account')}</>
      ) : account.lapsed ? (
        <>
          Your link to {account.login} has expired or was revoked. {settings('Link it again')}
        </>
      ) : (
        `You publish as ${account.login} on ${shortUrl(account)}.`
      )}
    </p>
  );
}
