import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { formatMoment } from '@/components/ui/format';
import { ShownOnceDialog } from '@/components/ui/shown-once-dialog';
import type { PasswordLink, User } from '@/lib/protocol/accounts';
import { useProviderName } from '../single-sign-on';

export function createLink({ id }: User): Promise<PasswordLink> {
  return api.post('/users/{id}/password-link', { id });
}

export function LinkDialog({
  user,
  link,
  resets = false,
  onClose,
}: {
  user: User;
  link: PasswordLink;
  resets?: boolean;
  onClose: () => void;
}): ReactNode {
  const provider = useProviderName();
  const until = formatMoment(link.expiresAt);
  return (
    <ShownOnceDialog
      title={`Send this link to ${user.name}`}
      description={`Whoever opens it chooses the password for ${user.email}. It works once, until ${until}, and Berth shows it only now.${resets ? ' Using it ends their sign-ins and API tokens.' : ''}`}
      name="link"
      secret={link.url}
      onClose={onClose}
    >
      {provider && <p className="text-muted">To sign in with {provider} instead, they need no link.</p>}
    </ShownOnceDialog>
  );
}
