import { LogOut, Settings, ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { InboxLink, useInboxCount } from '@/components/features/approvals';
import { SearchLink } from '@/components/features/search';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { Link, navigate } from '@/components/platform/link';
import { Logo } from '@/components/ui/logo';
import { Menu, type MenuItem } from '@/components/ui/menu';
import { toastError } from '@/components/ui/toast';

function signOut(): void {
  // A full load, so that nothing of this account stays in memory.
  api.post('/sign-out').then(() => location.assign('/sign-in'), toastError);
}

const adminItem: MenuItem = { label: 'Admin', icon: ShieldCheck, onSelect: () => navigate('/admin') };
const accountItems: MenuItem[] = [
  { label: 'Settings', icon: Settings, onSelect: () => navigate('/settings') },
  { label: 'Sign out', icon: LogOut, onSelect: signOut },
];

function AccountMenu(): ReactNode {
  const user = useUser();
  const [initial] = user.name.toUpperCase();
  const heading = (
    <div className="max-w-60">
      <p className="truncate font-medium">{user.name}</p>
      <p className="truncate text-xs text-muted">{user.email}</p>
    </div>
  );
  return (
    <Menu heading={heading} items={user.role === 'admin' ? [adminItem, ...accountItems] : accountItems}>
      <button
        type="button"
        aria-label="Account"
        className="ml-1 size-7 shrink-0 rounded-full border bg-hover text-xs font-semibold hover:border-line-strong"
      >
        {initial}
      </button>
    </Menu>
  );
}

type CrumbProps = { href?: string; className?: string; children: ReactNode };

/** One step of the trail in the top bar. */
export function Crumb({ href, className = 'flex', children }: CrumbProps): ReactNode {
  return (
    <div className={`min-w-0 items-center gap-2 ${className}`}>
      <span aria-hidden className="text-line-strong">
        /
      </span>
      {href ? (
        <Link href={href} className="truncate rounded text-muted hover:text-ink">
          {children}
        </Link>
      ) : (
        children
      )}
    </div>
  );
}

export function TopBar({ crumbs, actions }: { crumbs?: ReactNode; actions?: ReactNode }): ReactNode {
  return (
    <header className="flex h-11 shrink-0 items-center gap-1 border-b bg-panel px-3">
      <nav aria-label="Breadcrumb" className="flex min-w-0 flex-1 items-center gap-2">
        <Link
          href="/"
          aria-label="Berth home"
          className="flex shrink-0 items-center gap-2 rounded font-semibold"
        >
          <Logo size={20} />
          <span className={crumbs ? 'max-md:hidden' : undefined}>Berth</span>
        </Link>
        {crumbs}
      </nav>
      {actions}
      <SearchLink className={actions ? 'max-md:hidden' : undefined} />
      <InboxLink />
      <AccountMenu />
    </header>
  );
}

/** The tab's title, after the number of requests that wait for this person. */
export function PageTitle({ title }: { title: string | undefined }): ReactNode {
  const count = useInboxCount();
  return <title>{`${count > 0 ? `(${count}) ` : ''}${title ? `${title} · ` : ''}Berth`}</title>;
}
