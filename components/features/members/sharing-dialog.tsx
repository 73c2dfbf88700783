import { useMutation, useQuery } from '@tanstack/react-query';
import { ArrowRightLeft, Users, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Avatar, PersonLabel } from '@/components/features/accounts';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { apiQuery, queries } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button, IconButton } from '@/components/ui/button';
import { CopyBlock } from '@/components/ui/copy-button';
import { ConfirmDialog, Dialog } from '@/components/ui/dialog';
import { Select } from '@/components/ui/field';
import { Loaded } from '@/components/ui/loaded';
import { Segmented } from '@/components/ui/segmented';
import { Tooltip } from '@/components/ui/tooltip';
import type { Author } from '@/lib/protocol/accounts';
import type { Member, SessionAccess } from '@/lib/protocol/members';
import type { SessionSummary } from '@/lib/protocol/sessions';
import { HandoverDialog } from './handovers';
import { choiceOf, membersQuery } from './members-tab';

const MAX_SHOWN = 3;

function usePresent(): Author[] {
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

const AUDIENCES = [
  { value: 'private', label: 'Private' },
  { value: 'open', label: 'Open to the project' },
] as const;

const WHO_SEES = {
  private: 'Private: only the people below and admins can see it. The project can read a plan that it sends.',
  open: 'Open: everyone in the project can watch, and maintainers can also drive.',
};

type Change = { openToProject: boolean } | { invite: string } | { remove: string };

function send(id: string, change: Change): Promise<SessionAccess> {
  if ('invite' in change) return api.put('/sessions/{id}/drivers/{userId}', { id, userId: change.invite });
  if ('remove' in change) return api.delete('/sessions/{id}/drivers/{userId}', { id, userId: change.remove });
  return api.patch('/sessions/{id}/access', { id, body: change });
}

export function SharingDialog({
  session,
  onClose,
}: {
  session: SessionSummary;
  onClose: () => void;
}): ReactNode {
  const { queryKey, queryFn } = apiQuery('/sessions/{id}/access', { id: session.id }, session.owner.id);
  const query = useQuery({ queryKey, queryFn, gcTime: 0 });
  const withdraw = useMutation({
    mutationFn: () => api.delete('/sessions/{id}/handover', { id: session.id }),
    onSettled: () => query.refetch(),
  });
  const members = useQuery(membersQuery(session.projectId));
  const change = useMutation({
    mutationFn: (wanted: Change) => send(session.id, wanted),
    onSuccess: (access) => queries.setQueryData(queryKey, access),
  });

  return (
    <Dialog
      title="People"
      description="To drive is to send messages, change files and answer approvals."
      onClose={onClose}
    >
      <Loaded query={query} what="settings">
        {(access) => (
          <div className="flex flex-col gap-3">
            <Audience access={access} onChange={change.mutate} onConfirm={change.mutateAsync} />
            <Drivers session={session} access={access} members={members.data} onChange={change.mutate} />
            {access.offeredTo && (
              <Banner
                actions={
                  access.rights.manage && (
                    <Button size="sm" busy={withdraw.isPending} onClick={() => withdraw.mutate()}>
                      Withdraw
                    </Button>
                  )
                }
              >
                {access.offeredTo.name} has been asked to take this session over.
              </Banner>
            )}
            <ErrorBanner error={change.error ?? withdraw.error ?? members.error} />
            <CopyBlock name="link" text={`${location.origin}/sessions/${session.id}`} />
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}

type PartProps = { access: SessionAccess; onChange: (change: Change) => void };

function Audience({
  access,
  onChange,
  onConfirm,
}: PartProps & { onConfirm: (change: Change) => Promise<unknown> }): ReactNode {
  // An arrow key chooses too, and what has been seen cannot be made private again.
  const [opening, setOpening] = useState(false);
  const audience = access.openToProject ? 'open' : 'private';
  return (
    <div className="flex flex-col gap-1">
      {access.rights.manage && (
        <Segmented
          label="Who can see it"
          options={AUDIENCES}
          value={audience}
          onValue={(chosen) => (chosen === 'open' ? setOpening(true) : onChange({ openToProject: false }))}
        />
      )}
      <output className="text-xs text-muted">{WHO_SEES[audience]}</output>
      {opening && (
        <ConfirmDialog
          title="Open this session to the project?"
          description="Every member can then read its chat and all its files, ignored ones such as .env included. Maintainers can also drive it."
          action="Open it"
          onConfirm={() => onConfirm({ openToProject: true })}
          onClose={() => setOpening(false)}
        />
      )}
    </div>
  );
}

type DriversProps = PartProps & { session: SessionSummary; members?: Member[] };

function Drivers({ session, access: { drivers, rights }, members, onChange }: DriversProps): ReactNode {
  const reader = useUser();
  const [chosen, setChosen] = useState('');
  const [heir, setHeir] = useState<Author>();
  const present = usePresent();
  const noteOn = (person: Author, role: string): string =>
    present.some(({ id }) => id === person.id) ? `${role} · Here now` : role;
  const listed = new Set([session.owner, ...drivers].map(({ id }) => id));
  const candidates = members?.filter(
    ({ id, role, disabled }) => role !== 'reviewer' && !disabled && !listed.has(id),
  );
  const candidate = candidates?.find(({ id }) => id === chosen);
  const prompt = candidates?.length === 0 ? 'No other developer in the project' : 'Choose a developer…';
  const reviews = (id: string): boolean =>
    members?.some((member) => member.id === id && member.role === 'reviewer') === true;

  return (
    <>
      <ul aria-label="People" className="divide-y rounded-lg border">
        <li className="flex items-center gap-2 px-3 py-2">
          <PersonLabel person={session.owner} note={noteOn(session.owner, 'Owner')} />
          {rights.manage && reader.id !== session.owner.id && (
            <Button size="sm" onClick={() => setHeir(reader)}>
              Take over
            </Button>
          )}
        </li>
        {drivers.map((driver) => (
          <li key={driver.id} className="flex items-center gap-2 px-3 py-2">
            <PersonLabel
              person={driver}
              note={noteOn(driver, reviews(driver.id) ? 'Can only watch, as a reviewer' : 'Can drive')}
            />
            {rights.manage && !reviews(driver.id) && (
              <IconButton
                size="sm"
                label={`Hand over to ${driver.name}`}
                icon={ArrowRightLeft}
                onClick={() => setHeir(driver)}
              />
            )}
            {rights.manage && (
              <IconButton
                size="sm"
                label={`Remove ${driver.name}`}
                icon={X}
                onClick={() => onChange({ remove: driver.id })}
              />
            )}
          </li>
        ))}
        {present
          .filter(({ id }) => !listed.has(id))
          .map((watcher) => (
            <li key={watcher.id} className="px-3 py-2">
              <PersonLabel person={watcher} note="Here now" />
            </li>
          ))}
      </ul>
      {heir && <HandoverDialog session={session} to={heir} onClose={() => setHeir(undefined)} />}
      {rights.manage && (
        <div className="grid grid-cols-[minmax(0,1fr)_auto] gap-2">
          <Select
            aria-label="Developer to invite"
            options={[{ value: '', label: prompt }, ...(candidates ?? []).map(choiceOf)]}
            value={candidate?.id ?? ''}
            disabled={!candidates?.length}
            onValue={setChosen}
          />
          <Button disabled={!candidate} onClick={() => onChange({ invite: chosen })}>
            Invite to drive
          </Button>
        </div>
      )}
    </>
  );
}
