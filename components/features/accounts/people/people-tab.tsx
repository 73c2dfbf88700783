import { useMutation, useQuery } from '@tanstack/react-query';
import {
  Ellipsis,
  GitFork,
  KeyRound,
  Link2,
  Pencil,
  SearchX,
  UserCheck,
  UserPlus,
  UserX,
} from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { LinkedAccounts } from '@/components/features/forge-accounts';
import { api } from '@/components/platform/api';
import { apiQuery, refresh } from '@/components/platform/queries';
import { Button, IconButton } from '@/components/ui/button';
import { ConfirmDialog, ConfirmedSelect, Dialog, Opens } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { Input } from '@/components/ui/field';
import { Loaded } from '@/components/ui/loaded';
import { Menu, type MenuItem } from '@/components/ui/menu';
import { Section } from '@/components/ui/section';
import { toastError } from '@/components/ui/toast';
import type { Account, UserChanges } from '@/lib/protocol/accounts';
import { TokenList } from '../api-tokens';
import { DetailsDialog } from '../own-account';
import { PersonLabel } from '../person-label';
import { createLink, INSTALLATION_ROLES, InviteDialog, LinkDialog } from './invitations';

const SEARCH_FROM = 10;

export function PeopleTab(): ReactNode {
  const query = useQuery(apiQuery('/users'));
  const invite = (
    <Opens dialog={(close) => <InviteDialog onClose={close} />}>
      <Button icon={UserPlus}>Invite</Button>
    </Opens>
  );
  return (
    <Section
      title="People"
      description="Admins run this console and can do everything in every project."
      action={invite}
    >
      <Loaded query={query} what="people">
        {({ users }) => <Accounts accounts={users} />}
      </Loaded>
    </Section>
  );
}

function Accounts({ accounts }: { accounts: Account[] }): ReactNode {
  const [search, setSearch] = useState('');
  const found = accounts.filter(({ name, email }) =>
    `${name} ${email}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  return (
    <>
      {accounts.length >= SEARCH_FROM && (
        <div className="border-b bg-panel p-2">
          <Input
            type="search"
            aria-label="Find people"
            placeholder="Find by name or email"
            value={search}
            onValue={setSearch}
          />
        </div>
      )}
      {found.length === 0 && <EmptyState icon={SearchX} title="Nobody matches" />}
      <ul className="divide-y">
        {found.map((account) => (
          <AccountRow key={account.id} account={account} />
        ))}
      </ul>
    </>
  );
}

const METHODS = { password: 'Password', oidc: 'Single sign-on' };

function standingOf({ builtIn, signsInWith, linkExpiresAt }: Account): string {
  if (builtIn) return 'BERTH_ADMIN_TOKEN';
  const hasLink = linkExpiresAt !== null && Date.parse(linkExpiresAt) > Date.now();
  const methods = signsInWith.map((method) => METHODS[method]);
  if (methods.length > 0) return [...methods, ...(hasLink ? ['Has an unused link'] : [])].join(' · ');
  return hasLink ? 'Invited' : linkExpiresAt ? 'Invitation expired' : 'Has not signed in';
}

function AccountRow({ account }: { account: Account }): ReactNode {
  const [dialog, setDialog] = useState<'disable' | 'edit' | 'tokens' | 'forges'>();
  const close = (): void => setDialog(undefined);
  const save = async (changes: UserChanges): Promise<void> => {
    await api.patch('/users/{id}', { id: account.id, body: changes });
    // An admin who steps down leaves the console.
    await refresh('/me');
    await refresh('/users');
  };
  const change = useMutation({ mutationFn: save, onError: toastError });
  const link = useMutation({
    mutationFn: () => createLink(account),
    onSuccess: () => refresh('/users'),
    onError: toastError,
    gcTime: 0,
  });

  const resets = account.signsInWith.includes('password');
  const tokens: MenuItem = { label: 'API tokens', icon: KeyRound, onSelect: () => setDialog('tokens') };
  const forges: MenuItem = { label: 'Forge accounts', icon: GitFork, onSelect: () => setDialog('forges') };
  const edit: MenuItem = { label: 'Edit name or email', icon: Pencil, onSelect: () => setDialog('edit') };
  const items: MenuItem[] = account.disabled
    ? [
        edit,
        tokens,
        forges,
        { label: 'Enable', icon: UserCheck, onSelect: () => change.mutate({ disabled: false }) },
      ]
    : [
        edit,
        { label: resets ? 'Reset password' : 'New invitation link', icon: Link2, onSelect: link.mutate },
        tokens,
        forges,
        { label: 'Disable', icon: UserX, danger: true, onSelect: () => setDialog('disable') },
      ];

  return (
    <li className="flex items-center gap-2 px-3 py-2.5">
      <PersonLabel person={account} note={standingOf(account)} />
      <div className="w-26 shrink-0">
        <ConfirmedSelect
          aria-label={`Role of ${account.name}`}
          options={INSTALLATION_ROLES}
          value={account.role}
          disabled={account.builtIn}
          question={({ label, may }) => ({
            title: `Change the role of ${account.name} to ${label}?`,
            description: may,
            action: 'Change role',
          })}
          onConfirm={(role) => save({ role })}
        />
      </div>
      <Menu items={account.builtIn ? [tokens, forges] : items}>
        <IconButton label={`Actions for ${account.name}`} icon={Ellipsis} />
      </Menu>
      {link.data && <LinkDialog user={account} link={link.data} resets={resets} onClose={link.reset} />}
      {dialog === 'edit' && <DetailsDialog person={account} withEmail onSave={save} onClose={close} />}
      {dialog === 'tokens' && (
        <Dialog
          title={`API tokens of ${account.name}`}
          description="Each has all of their rights."
          onClose={close}
        >
          <div className="rounded-lg border">
            <TokenList userId={account.id} />
          </div>
        </Dialog>
      )}
      {dialog === 'forges' && (
        <Dialog
          title={`Forge accounts of ${account.name}`}
          description="They publish as these, and can start sessions from them."
          onClose={close}
        >
          <div className="rounded-lg border">
            <LinkedAccounts userId={account.id} />
          </div>
        </Dialog>
      )}
      {dialog === 'disable' && (
        <ConfirmDialog
          title={`Disable ${account.name}?`}
          description="They are signed out at once, their tokens and forge accounts stop working and their agents stop. Their sessions are kept, and you can enable them again."
          action="Disable"
          onConfirm={() => save({ disabled: true })}
          onClose={close}
        />
      )}
    </li>
  );
}
