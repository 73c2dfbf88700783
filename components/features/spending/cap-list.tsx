import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { apiQuery } from '@/components/platform/queries';
import { Button } from '@/components/ui/button';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { type CapList as AllCaps, type Caps, formatAmount, metersFor } from '@/lib/protocol/spending';
import { describeCaps } from './cap-fields';
import { CapsDialog } from './caps-dialog';
import { describeMeter, isNear } from './meters';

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
  const [editing, setEditing] = useState(false);
  return (
    <li className="flex flex-wrap items-center justify-end gap-x-3 gap-y-1 px-3 py-2.5">
      <div className="min-w-0 flex-1 basis-52 wrap-anywhere">
        <p className="font-medium">{subject.name}</p>
        <p className="text-xs text-muted">{note}</p>
      </div>
      {children}
      <Button size="sm" aria-label={`Edit caps for ${subject.name}`} onClick={() => setEditing(true)}>
        Edit
      </Button>
      {editing && <CapsDialog {...subject} onClose={() => setEditing(false)} />}
    </li>
  );
}
