import { useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { Repeat } from 'lucide-react';
import { Popover } from 'radix-ui';
import { type ReactNode, use, useState } from 'react';
import { UserContext } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { apiQuery, refresh } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Checkbox } from '@/components/ui/checkbox';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { StatusPopover } from '@/components/ui/status-popover';
import { toastError } from '@/components/ui/toast';
import { type FollowUp, MAX_ROUNDS } from '@/lib/protocol/follow-up';

const ROUTE = '/sessions/{id}/follow-up';
const MEANING = `Failed checks and developers’ review comments go to the agent, for at most ${MAX_ROUNDS} rounds. Its pushes and replies follow the session’s rules.`;

type Switch = { wanted?: boolean; set: (enabled: boolean) => void };

/** `wanted` is set in the click itself, so that a box does not spring back until the server has answered. */
function useSwitch(save: (enabled: boolean) => Promise<unknown>): Switch {
  const [wanted, setWanted] = useState<boolean>();
  const { mutate } = useMutation({
    mutationFn: save,
    onError: toastError,
    onSettled: () => setWanted(undefined),
  });
  return {
    wanted,
    set(enabled) {
      setWanted(enabled);
      mutate(enabled);
    },
  };
}

function useFollowUp(): Switch & { state?: FollowUp; owns: boolean; drives: boolean } {
  const { sessionId: id } = useWorkspace();
  const ownerId = useSession((view) => view.state?.owner.id);
  return {
    state: useQuery(apiQuery(ROUTE, { id })).data,
    owns: ownerId === use(UserContext)?.id,
    drives: useSessionRights()?.drive ?? false,
    ...useSwitch((enabled) => api.put(ROUTE, { id, body: { enabled } }).then(() => refresh(ROUTE))),
  };
}

function summaryOf({ enabled, rounds, needsPerson }: FollowUp): string {
  if (!enabled) return 'Follow-up off';
  if (needsPerson) return 'Follow-up stopped';
  return rounds === 0 ? 'Follow-up on' : `Follow-up: round ${rounds} of ${MAX_ROUNDS}`;
}

/** An item of the status bar, while the session has a pull request to follow or waits for one. */
export function FollowUpStatus(): ReactNode {
  const { state, wanted, set, owns, drives } = useFollowUp();
  const archived = useSession((view) => view.state?.archivedAt);
  if (!state || archived || (!state.enabled && state.pullRequest === undefined)) return null;
  return (
    <Popover.Root>
      <Popover.Trigger
        className={clsx(
          '-ml-2 flex h-full shrink-0 items-center gap-1.5 px-2 -outline-offset-2 hover:bg-hover md:-ml-4',
          state.needsPerson && 'text-warning',
        )}
      >
        <Repeat aria-hidden size={13} />
        <span className="max-md:sr-only">{summaryOf(state)}</span>
      </Popover.Trigger>
      <StatusPopover label="Follow-up" className="flex w-88 flex-col gap-2 p-3">
        <Checkbox
          label={`Follow up on ${state.pullRequest === undefined ? 'the pull request' : `#${state.pullRequest}`}`}
          hint={MEANING}
          checked={wanted ?? state.enabled}
          disabled={!drives || !(owns || state.enabled)}
          onValue={set}
        />
        {state.enabled && (
          <p className="pl-5.5 text-xs">
            {state.rounds} of {MAX_ROUNDS} rounds used.
          </p>
        )}
        {!owns && <p className="pl-5.5 text-xs text-muted">Only the session’s owner can turn it on.</p>}
      </StatusPopover>
    </Popover.Root>
  );
}

export function NeedsPerson(): ReactNode {
  const { state, wanted, set, owns, drives } = useFollowUp();
  if (!state?.needsPerson) return null;
  const actions = drives && (
    <>
      {owns && (
        <Button size="sm" busy={wanted === true} onClick={() => set(true)}>
          Allow {MAX_ROUNDS} more rounds
        </Button>
      )}
      <Button size="sm" busy={wanted === false} onClick={() => set(false)}>
        Turn follow-up off
      </Button>
    </>
  );
  return (
    <Banner tone="warning" className="mb-2" actions={actions}>
      Follow-up needs a person. {state.needsPerson}
    </Banner>
  );
}

export function OwnFollowUp(): ReactNode {
  const query = useQuery(apiQuery('/me/follow-up'));
  const { wanted, set } = useSwitch((enabled) =>
    api.put('/me/follow-up', { body: { enabled } }).then(() => refresh('/me/follow-up')),
  );
  return (
    <Section title="Follow-up" description="Each session has its own switch, in the status bar.">
      <Loaded query={query} what="settings">
        {({ enabled }) => (
          <div className="p-3">
            <Checkbox
              label="Follow up in the sessions that my labels and mentions start"
              hint={MEANING}
              checked={wanted ?? enabled}
              onValue={set}
            />
          </div>
        )}
      </Loaded>
    </Section>
  );
}
