import { useQuery } from '@tanstack/react-query';
import { SearchX, UserPlus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { apiQuery } from '@/components/platform/queries';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { Input } from '@/components/ui/field';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { Account } from '@/lib/protocol/accounts';
import { AccountRow } from './account-row';
import { InviteDialog } from './invite-dialog';

const SEARCH_FROM = 10;

export function PeopleTab(): ReactNode {
  const query = useQuery(apiQuery('/users'));
  const [inviting, setInviting] = useState(false);
  const invite = (
    <Button icon={UserPlus} onClick={() => setInviting(true)}>
      Invite
    </Button>
  );
  return (
    <Section
      title="People"
      description="Admins run this console and can do everything in every project."
      action={invite}
    >
      <Loaded query={query} what="people">
        {({ users }) => <Accounts accounts={users} onChanged={query.refetch} />}
      </Loaded>
      {inviting && <InviteDialog onChanged={query.refetch} onClose={() => setInviting(false)} />}
    </Section>
  );
}

function Accounts({
  accounts,
  onChanged,
}: {
  accounts: Account[];
  onChanged: () => Promise<unknown>;
}): ReactNode {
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
          <AccountRow key={account.id} account={account} onChanged={onChanged} />
        ))}
      </ul>
    </>
  );
}
