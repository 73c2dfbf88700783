import { type ReactNode, useState } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { refreshModels, useSessionMeters } from '@/components/platform/models';
import { useSession } from '@/components/platform/session/session';
import { Button } from '@/components/ui/button';
import { TextField } from '@/components/ui/field';
import { FormDialog } from '@/components/ui/form';
import type { SessionSummary } from '@/lib/protocol/sessions';
import { capKeyOf, isCapCode, type Meter } from '@/lib/protocol/spending';
import { readCaps } from './cap-fields';
import { describeMeter, fullestOf, isNear } from './meters';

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

type Props = { session: SessionSummary; meter: Meter; onClose: () => void };

function RaiseDialog({ session, meter, onClose }: Props): ReactNode {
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
