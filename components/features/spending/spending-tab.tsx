import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { apiQuery } from '@/components/platform/queries';
import { Field, Input, Select } from '@/components/ui/field';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { addDays, dayOf, monthUpTo, type Period } from '@/lib/protocol/spending';
import { CapList } from './cap-list';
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
          <Field label="Period">
            <Select
              value={label}
              options={names.map((name) => ({ value: name, label: name }))}
              onValue={(name) =>
                setPeriod(periods.find((period) => period.label === name) ?? { label: name, from, to })
              }
            />
          </Field>
          <Field label="From">
            <Input type="date" value={from} onValue={(day) => setPeriod({ label: CUSTOM, from: day, to })} />
          </Field>
          <Field label="To">
            <Input type="date" value={to} onValue={(day) => setPeriod({ label: CUSTOM, from, to: day })} />
          </Field>
        </div>
        <Loaded query={query} what="figures">
          {(report) => <ReportView report={report} groups={['users', 'projects', 'models', 'days']} />}
        </Loaded>
      </Section>
      <CapList />
    </>
  );
}
