import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { type KeyboardEvent, type ReactNode, useId, useState } from 'react';
import { useUser } from '@/components/platform/account';
import { Link } from '@/components/platform/link';
import { apiQuery } from '@/components/platform/queries';
import { ErrorBanner } from '@/components/ui/banner';
import { isComposing } from '@/components/ui/composing';
import { SelectField, TextField } from '@/components/ui/field';
import { Listbox, optionId } from '@/components/ui/listbox';
import { useSettled } from '@/components/ui/use-settled';
import type { ForgeAccount, OwnRepository } from '@/lib/protocol/forge-accounts';
import { shortUrl } from './site-fields';

export type PickedRepository = OwnRepository & { account: ForgeAccount };

type Props = { onPick: (repository: PickedRepository) => void };

const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

export function RepositoryPicker({ onPick }: Props): ReactNode {
  const accounts = useQuery(apiQuery('/users/{id}/forge-accounts', { id: useUser().id })).data?.accounts;
  const [chosenId, setChosenId] = useState<string>();
  const account = accounts?.find(({ id }) => id === chosenId) ?? accounts?.[0];
  if (!accounts || !account) {
    // It keeps its room while it loads, so that the fields below do not jump.
    return (
      <p className={clsx('text-xs text-muted', !accounts && 'invisible')}>
        <Link href="/settings" className="rounded-sm text-accent underline">
          Link a forge account
        </Link>{' '}
        to pick from your repositories.
      </p>
    );
  }
  const options = accounts.map((each) => ({ value: each.id, label: `${each.login} on ${shortUrl(each)}` }));
  return (
    <>
      {accounts.length > 1 && (
        <SelectField label="Account" options={options} value={account.id} onValue={setChosenId} />
      )}
      <RepositorySearch key={account.id} account={account} onPick={onPick} />
    </>
  );
}

function RepositorySearch({ account, onPick }: Props & { account: ForgeAccount }): ReactNode {
  const id = useId();
  const [typed, setTyped] = useState('');
  const [picked, setPicked] = useState<string>();
  const [active, setActive] = useState(0);
  const search = useSettled(typed.trim());
  const query = useQuery({
    ...apiQuery('/me/forge-accounts/{accountId}/repositories', { accountId: account.id, query: { search } }),
    placeholderData: keepPreviousData,
  });
  // The last search's answer stays while the next is on its way, without what no longer fits.
  const items = (query.data?.repositories ?? []).filter(({ path }) =>
    path.toLowerCase().includes(typed.trim().toLowerCase()),
  );
  const open = picked === undefined && items.length > 0;
  const isSearching = query.isFetching || search !== typed.trim();

  const pick = (repository?: OwnRepository): void => {
    if (!repository) return;
    setPicked(repository.path);
    onPick({ ...repository, account });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (isComposing(event.nativeEvent)) return;
    const step = STEPS[event.key];
    if (step && !open) setPicked(undefined);
    else if (step) setActive(Math.max(0, Math.min(active + step, items.length - 1)));
    else if (picked === undefined && event.key === 'Enter') pick(items[active]);
    else if (open && event.key === 'Escape') setPicked(typed);
    else return;
    event.preventDefault();
  };

  /* oxlint-disable jsx-a11y/prefer-tag-over-role -- a native list cannot be searched on the server */
  return (
    <div className="flex flex-col gap-1">
      <TextField
        label="Your repositories"
        role="combobox"
        aria-expanded={open}
        aria-controls={id}
        aria-activedescendant={open && items[active] ? optionId(id, active) : undefined}
        aria-autocomplete="list"
        autoComplete="off"
        maxLength={200}
        placeholder={`Search on ${shortUrl(account)}`}
        value={picked ?? typed}
        onValue={(text) => {
          setTyped(text);
          setPicked(undefined);
          setActive(0);
        }}
        onKeyDown={onKeyDown}
      />
      {open && (
        <Listbox
          id={id}
          aria-label="Repositories"
          className="max-h-37 rounded-md border"
          items={items}
          keyOf={({ path }) => path}
          active={active}
          onChoose={pick}
        >
          {(repository) => (
            <>
              <span className="min-w-0 flex-1 truncate">{repository.path}</span>
              {repository.private && <span className="text-xs text-muted">Private</span>}
            </>
          )}
        </Listbox>
      )}
      <ErrorBanner error={query.error} />
      {items.length === 0 && !query.error && (
        <output className="text-xs text-muted">
          {isSearching ? 'Searching…' : 'No repository was found.'}
        </output>
      )}
    </div>
  );
}
