import { useMutation, useQueryClient } from '@tanstack/react-query';
import { Ellipsis, KeyRound, Link2, Pencil, UserCheck, UserX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { refreshRoutes } from '@/components/platform/queries';
import { IconButton } from '@/components/ui/button';
import { ConfirmedSelect } from '@/components/ui/confirmed-select';
import { ConfirmDialog, Dialog } from '@/components/ui/dialog';
import { Menu, type MenuItem } from '@/components/ui/menu';
import { toastError } from '@/components/ui/toast';
import type { Account, UserChanges } from '@/lib/protocol/accounts';
import { TokenList } from '../api-tokens';
import { DetailsDialog } from '../details-dialog';
import { PersonLabel } from '../person-label';
import { createLink, LinkDialog } from './link-dialog';
import { INSTALLATION_ROLES } from './roles';

const METHODS = { password: 'Password', oidc: 'Single sign-on' };

function standingOf({ builtIn, signsInWith, linkExpiresAt }: Account): string {
  if (builtIn) return 'BERTH_ADMIN_TOKEN';
  const hasLink = linkExpiresAt !== null && Date.parse(linkExpiresAt) > Date.now();
  const methods = signsInWith.map((method) => METHODS[method]);
  if (methods.length > 0) return [...methods, ...(hasLink ? ['Has an unused link'] : [])].join(' · ');
  return hasLink ? 'Invited' : linkExpiresAt ? 'Invitation expired' : 'Has not signed in';
}

export function AccountRow({
  account,
  onChanged,
}: {
  account: Account;
  onChanged: () => Promise<unknown>;
}): ReactNode {
  const queries = useQueryClient();
  const [dialog, setDialog] = useState<'disable' | 'edit' | 'tokens'>();
  const close = (): void => setDialog(undefined);
  const save = async (changes: UserChanges): Promise<void> => {
    await api.patch('/users/{id}', { id: account.id, body: changes });
    // An admin who steps down leaves the console.
    await refreshRoutes(queries, '/me');
    await onChanged();
  };
  const change = useMutation({ mutationFn: save, onError: toastError });
  const link = useMutation({
    mutationFn: () => createLink(account),
    onSuccess: () => onChanged(),
    onError: toastError,
    gcTime: 0,
  });

  const resets = account.signsInWith.includes('password');
  const tokens: MenuItem = { label: 'API tokens', icon: KeyRound, onSelect: () => setDialog('tokens') };
  const edit: MenuItem = { label: 'Edit name or email', icon: Pencil, onSelect: () => setDialog('edit') };
  const items: MenuItem[] = account.disabled
    ? [edit, tokens, { label: 'Enable', icon: UserCheck, onSelect: () => change.mutate({ disabled: false }) }]
    : [
        edit,
        { label: resets ? 'Reset password' : 'New invitation link', icon: Link2, onSelect: link.mutate },
        tokens,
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
      <Menu items={account.builtIn ? [tokens] : items}>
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
      {dialog === 'disable' && (
        <ConfirmDialog
          title={`Disable ${account.name}?`}
          description="They are signed out at once, their tokens stop working and their agents stop. Their sessions are kept, and you can enable them again."
          action="Disable"
          onConfirm={() => save({ disabled: true })}
          onClose={close}
        />
      )}
    </li>
  );
}
