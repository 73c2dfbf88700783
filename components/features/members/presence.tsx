import { Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { Avatar } from '@/components/features/accounts';
import { useUser } from '@/components/platform/account';
import { useSession } from '@/components/platform/session/session';
import { IconButton } from '@/components/ui/button';
import { Tooltip } from '@/components/ui/tooltip';
import type { Author } from '@/lib/protocol/accounts';

const MAX_SHOWN = 3;

export function usePresent(): Author[] {
  return useSession((view) => view.state?.present) ?? [];
}

/** The others who have the session open, and the way to the list of its people. */
export function Presence({ onOpen }: { onOpen: () => void }): ReactNode {
  const reader = useUser();
  const others = usePresent().filter(({ id }) => id !== reader.id);
  const label = `Also here: ${new Intl.ListFormat('en').format(others.map(({ name }) => name))}`;
  return (
    <>
      {others.length > 0 && (
        <Tooltip content={label}>
          <button
            type="button"
            aria-label={label}
            className="flex shrink-0 items-center rounded-full pl-1.5 text-xs text-muted"
            onClick={onOpen}
          >
            {others.slice(0, MAX_SHOWN).map(({ id, name }) => (
              <Avatar key={id} name={name} className="-ml-1.5 size-6 border-success" />
            ))}
            {others.length > MAX_SHOWN && <span className="ml-1">+{others.length - MAX_SHOWN}</span>}
          </button>
        </Tooltip>
      )}
      <IconButton label="People" icon={Users} onClick={onOpen} />
    </>
  );
}
