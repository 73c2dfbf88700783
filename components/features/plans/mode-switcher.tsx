import { useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { Check, ChevronDown, Shield } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { MODES, stanceLabel } from '@/components/platform/modes';
import { apiQuery } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { toastError } from '@/components/ui/toast';
import { isReadOnly, mode, type SessionPolicy } from '@/lib/protocol/permissions';

const ITEM =
  'flex gap-2 rounded px-2 py-1 outline-none not-aria-disabled:cursor-pointer data-highlighted:bg-hover';

/** Shows the session's mode and scope, and lets those who drive it change them. */
export function ModeSwitcher({ disabled }: { disabled: boolean }): ReactNode {
  const session = useSession((view) => view.state);
  if (!session) return null;
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger
        disabled={disabled}
        aria-label={`Mode: ${stanceLabel(session)}`}
        className={clsx(
          'flex h-6 min-w-0 items-center gap-1.5 rounded-md px-1.5 text-xs enabled:hover:bg-hover pointer-coarse:h-8',
          session.mode === 'bypassPermissions' ? 'text-danger' : 'text-muted',
        )}
      >
        <Shield aria-hidden size={13} className="shrink-0" />
        <span className="truncate">{stanceLabel(session)}</span>
        {!disabled && <ChevronDown aria-hidden size={12} className="shrink-0" />}
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          side="top"
          align="start"
          collisionPadding={8}
          className="z-50 my-1 max-h-(--radix-dropdown-menu-content-available-height) w-96 max-w-[calc(100vw-1rem)] animate-appear overflow-y-auto rounded-lg border bg-raised p-1 shadow-float outline-none"
        >
          <Choices sessionId={session.id} stance={session} />
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

/** Mounted when the menu opens, so what is available is asked anew each time. */
function Choices({ sessionId, stance }: { sessionId: string; stance: SessionPolicy }): ReactNode {
  const offers = useQuery(apiQuery('/sessions/{id}/modes', { id: sessionId }));
  const { mutate: change } = useMutation({
    mutationFn: (changes: Partial<SessionPolicy>) =>
      api.put('/sessions/{id}/mode', { id: sessionId, body: changes }),
    onError: toastError,
  });
  const planning = stance.mode === 'plan';

  return (
    <>
      <DropdownMenu.RadioGroup value={stance.mode} aria-label="Mode">
        {mode.options.map((option) => {
          const current = option === stance.mode;
          const refusal = current
            ? undefined
            : offers.data?.modes.find((offer) => offer.mode === option)?.refusal;
          return (
            // An unavailable mode stays within reach of the keyboard, so that its reason is read out.
            <DropdownMenu.RadioItem
              key={option}
              value={option}
              aria-disabled={refusal !== undefined}
              className={ITEM}
              onSelect={(event) => {
                if (refusal) event.preventDefault();
                else if (!current) change({ mode: option });
              }}
            >
              <Choice {...MODES[option]} refusal={refusal} />
            </DropdownMenu.RadioItem>
          );
        })}
      </DropdownMenu.RadioGroup>
      <DropdownMenu.Separator className="my-1 border-t" />
      <DropdownMenu.CheckboxItem
        checked={isReadOnly(stance)}
        disabled={planning}
        className={ITEM}
        onCheckedChange={(readOnly) => change({ readOnly })}
      >
        <Choice
          label="Read-only"
          meaning="The agent cannot change the workspace."
          refusal={planning ? 'Always on in plan mode.' : undefined}
        />
      </DropdownMenu.CheckboxItem>
      <DropdownMenu.CheckboxItem
        checked={stance.offline}
        className={ITEM}
        onCheckedChange={(offline) => change({ offline })}
      >
        <Choice label="Offline" meaning="No host can be reached, or asked for." />
      </DropdownMenu.CheckboxItem>
    </>
  );
}

function Choice({
  label,
  meaning,
  refusal,
}: {
  label: string;
  meaning: string;
  refusal?: string;
}): ReactNode {
  return (
    <>
      <span className="mt-0.75 w-3.5 shrink-0 text-accent">
        <DropdownMenu.ItemIndicator>
          <Check aria-hidden size={14} />
        </DropdownMenu.ItemIndicator>
      </span>
      <span className="min-w-0">
        <span className={refusal ? 'text-muted' : 'font-medium'}>{label} </span>
        <span className={clsx('block text-xs text-muted', refusal && 'italic')}>{refusal ?? meaning}</span>
      </span>
    </>
  );
}
