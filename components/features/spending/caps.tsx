import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { refreshModels, useSessionMeters } from '@/components/platform/models';
import { apiQuery } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { Button } from '@/components/ui/button';
import { Opens } from '@/components/ui/dialog';
import { TextField } from '@/components/ui/field';
import { FormDialog, useFields } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { SessionSummary } from '@/lib/protocol/sessions';
import {
  capKeyOf,
  type CapList as AllCaps,
  type Caps,
  DEFAULT_SESSION_USD,
  formatAmount,
  isCapCode,
  type Meter,
  metersFor,
  TOKENS_PER_DOLLAR,
} from '@/lib/protocol/spending';
import { CAP_FIELDS, describeCaps, readCaps, typedCaps } from './cap-fields';
import { describeMeter, fullestOf, isNear } from './meters';

export function CapList(): ReactNode {
  const query = useQuery(apiQuery('/caps'));
  return (
    <Section
      title="Caps"
      description="Checked before each model call. Once a cap is raised, the next message carries on."
    >
      <Loaded query={query} what="caps">
        {({ defaults, people }) => (
          <ul className="divide-y">
            <CapRow name="Everyone" note={describeCaps(defaults)} caps={defaults} />
            {people.map((person) => (
              <CapRow
                key={person.id}
                name={person.name}
                note={`${person.email} · ${describeCaps(person.caps) || 'as everyone'}`}
                userId={person.id}
                caps={person.caps}
                defaults={defaults}
              >
                <Month month={person.month} caps={{ ...defaults, ...person.caps }} />
              </CapRow>
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

function Month({ month, caps }: { month: AllCaps['people'][number]['month']; caps: Caps }): ReactNode {
  const meters = metersFor('month', caps, () => month);
  const units = (['usd', 'tokens'] as const).filter((unit) => month[unit] > 0);
  return (
    <div className="text-right text-xs text-muted tabular-nums">
      {units.map((unit) => {
        const meter = meters.find((each) => each.unit === unit);
        return (
          <p key={unit} className={meter && isNear(meter) ? 'font-medium text-warning' : undefined}>
            {meter ? describeMeter(meter) : formatAmount(month[unit], unit)}
            {unit === 'tokens' ? ' with no price' : ' this month'}
          </p>
        );
      })}
    </div>
  );
}

type RowProps = {
  name: string;
  note: string;
  userId?: string;
  caps: Caps;
  defaults?: Caps;
  children?: ReactNode;
};

function CapRow({ note, children, ...subject }: RowProps): ReactNode {
  return (
    <li className="flex flex-wrap items-center justify-end gap-x-3 gap-y-1 px-3 py-2.5">
      <div className="min-w-0 flex-1 basis-52 wrap-anywhere">
        <p className="font-medium">{subject.name}</p>
        <p className="text-xs text-muted">{note}</p>
      </div>
      {children}
      <Opens dialog={(close) => <CapsDialog {...subject} onClose={close} />}>
        <Button size="sm" aria-label={`Edit caps for ${subject.name}`}>
          Edit
        </Button>
      </Opens>
    </li>
  );
}

/** Without `userId`, they are everyone's caps. A person's come with the `defaults` that they override. */
type Props = { name: string; userId?: string; caps: Caps; defaults?: Caps; onClose: () => void };

function CapsDialog({ name, userId, caps, defaults, onClose }: Props): ReactNode {
  const { values, bind } = useFields(typedCaps(caps));
  const save = async (): Promise<void> => {
    const body = readCaps(values);
    await (userId ? api.put('/users/{id}/caps', { id: userId, body }) : api.put('/caps', { body }));
    await refreshModels();
  };
  const inherited = typedCaps(defaults ?? { sessionUsd: DEFAULT_SESSION_USD });

  return (
    <FormDialog
      title={`Caps for ${defaults ? name : 'everyone'}`}
      description={
        defaults
          ? 'An empty field follows the caps for everyone. Enter “none” for no cap.'
          : 'They apply to each person, unless that person has a cap of their own. Enter “none” for no cap.'
      }
      action="Save caps"
      onSubmit={save}
      onClose={onClose}
    >
      <div className="grid grid-cols-2 gap-3">
        {CAP_FIELDS.map(({ key, unit, label }) => (
          <TextField
            key={key}
            label={label}
            placeholder={inherited[key] ?? (unit === 'usd' ? 'none' : 'by the dollar cap')}
            {...bind(key)}
            value={values[key] ?? ''}
          />
        ))}
      </div>
      <p className="text-xs text-muted">
        Tokens cap the models that have no price. Unless you set them, each dollar allows{' '}
        {TOKENS_PER_DOLLAR.toLocaleString('en')} tokens.
      </p>
    </FormDialog>
  );
}

/** For an admin, while a cap of the open session is used up or nearly so. */
export function RaiseCap(): ReactNode {
  const isAdmin = useUser().role === 'admin';
  const session = useSession(({ state }) => state);
  const fullest = fullestOf(useSessionMeters());
  const [raising, setRaising] = useState<Meter>();
  if (!isAdmin || !session) return null;
  return (
    <>
      {fullest && isNear(fullest) && (
        <Button size="sm" onClick={() => setRaising(fullest)}>
          Raise the cap
        </Button>
      )}
      {raising && <RaiseDialog session={session} meter={raising} onClose={() => setRaising(undefined)} />}
    </>
  );
}

export function RaiseCapAfterFailure({ code }: { code: string }): ReactNode {
  return isCapCode(code) && <RaiseCap />;
}

type RaiseDialogProps = { session: SessionSummary; meter: Meter; onClose: () => void };

function RaiseDialog({ session, meter, onClose }: RaiseDialogProps): ReactNode {
  const { scope, unit } = meter;
  const key = capKeyOf(meter);
  const [typed, setTyped] = useState(String(Math.ceil(2 * Math.max(meter.cap, meter.used))));
  const save = async (): Promise<void> => {
    const cap = readCaps({ [key]: typed })[key];
    if (cap === undefined || (cap !== null && cap <= meter.used))
      throw new Error('Enter more than has been used, or “none”.');
    await api.put('/sessions/{id}/budget', { id: session.id, body: { scope, unit, cap } });
    await refreshModels();
  };
  return (
    <FormDialog
      title={scope === 'session' ? 'Raise this session’s cap' : `Raise ${session.owner.name}’s monthly cap`}
      description={`Used so far: ${describeMeter(meter)}. ${
        scope === 'session' ? 'Other sessions keep their caps.' : 'The new cap holds for later months too.'
      }`}
      action="Raise"
      onSubmit={save}
      onClose={onClose}
    >
      <TextField
        label={`New cap in ${unit === 'usd' ? 'dollars' : 'tokens'}`}
        hint="Enter “none” for no cap."
        value={typed}
        onValue={setTyped}
      />
    </FormDialog>
  );
}
