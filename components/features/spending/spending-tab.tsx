import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { type ReactNode, useState } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { apiQuery, routeKey } from '@/components/platform/queries';
import { SelectField, TextField } from '@/components/ui/field';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { addDays, dayOf, type Meter, monthUpTo, type Period } from '@/lib/protocol/spending';
import { CapList } from './caps';
import { describeMeter, isNear, shareOf } from './meters';
import { ReportView } from './report-view';

function periodsUpTo(today: string): (Period & { label: string })[] {
  const month = monthUpTo(today);
  return [
    { label: 'This month', ...month },
    { label: 'Last month', ...monthUpTo(addDays(month.from, -1)) },
    ...[7, 30, 90].map((days) => ({ label: `Last ${days} days`, from: addDays(today, 1 - days), to: today })),
  ];
}

const CUSTOM = 'Custom';

export function SpendingTab(): ReactNode {
  const [today] = useState(() => dayOf(new Date()));
  const periods = periodsUpTo(today);
  const [{ label, from, to }, setPeriod] = useState({ label: 'This month', ...monthUpTo(today) });
  const query = useQuery({
    ...apiQuery('/spending', { query: { from, to } }),
    enabled: from !== '' && to !== '',
    placeholderData: keepPreviousData,
  });
  const names = [...periods.map((period) => period.label), CUSTOM];

  return (
    <>
      <Section
        title="Spending"
        description="What model calls cost, by days in UTC. A session’s calls count for its owner."
      >
        <div className="grid grid-cols-2 gap-3 border-b px-3 py-3 max-sm:*:first:col-span-2 sm:grid-cols-[repeat(3,10rem)]">
          <SelectField
            label="Period"
            value={label}
            options={names.map((name) => ({ value: name, label: name }))}
            onValue={(name) =>
              setPeriod(periods.find((period) => period.label === name) ?? { label: name, from, to })
            }
          />
          <TextField
            label="From"
            type="date"
            value={from}
            onValue={(day) => setPeriod({ label: CUSTOM, from: day, to })}
          />
          <TextField
            label="To"
            type="date"
            value={to}
            onValue={(day) => setPeriod({ label: CUSTOM, from, to: day })}
          />
        </div>
        <Loaded query={query} what="figures">
          {(report) => <ReportView report={report} groups={['users', 'projects', 'models', 'days']} />}
        </Loaded>
      </Section>
      <CapList />
    </>
  );
}

export function OwnSpending(): ReactNode {
  const { id } = useUser();
  const query = useQuery({
    queryKey: routeKey('/users/{id}/spending', { id }, 'with the budget'),
    queryFn: () =>
      Promise.all([api.get('/users/{id}/spending', { id }), api.get('/users/{id}/budget', { id })]),
  });
  return (
    <Section title="Your spending" description="What your sessions have used this month, in UTC.">
      <Loaded query={query} what="figures">
        {([report, { meters }]) => (
          <>
            {meters
              .filter(({ unit, used }) => unit === 'usd' || used > 0 || meters.length === 1)
              .map((meter) => (
                <MonthMeter key={meter.unit} meter={meter} />
              ))}
            <ReportView report={report} groups={['projects', 'models', 'days']} />
          </>
        )}
      </Loaded>
    </Section>
  );
}

function MonthMeter({ meter }: { meter: Meter }): ReactNode {
  return (
    <div className="border-b px-3 py-3">
      <p className="flex flex-wrap justify-between gap-x-3">
        <span className="font-medium">
          Monthly cap{meter.unit === 'tokens' && ' for models with no price'}
        </span>
        <span className={clsx('tabular-nums', isNear(meter) && 'text-warning')}>{describeMeter(meter)}</span>
      </p>
      <div aria-hidden className="mt-1.5 h-1.5 overflow-hidden rounded-full bg-hover">
        <div
          className={clsx('h-full', isNear(meter) ? 'bg-warning' : 'bg-accent')}
          style={{ width: `${100 * shareOf(meter)}%` }}
        />
      </div>
    </div>
  );
}
