import { ChartColumn } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { EmptyState } from '@/components/ui/empty-state';
import { Segmented } from '@/components/ui/segmented';
import type { Share, SpendingReport } from '@/lib/protocol/spending';
import { DayChart } from './day-chart';
import { costOf, formatDay, type Measure, sizeOf } from './measures';
import { ShareTable } from './share-table';

const MEASURES = [
  { value: 'cost', label: 'Cost' },
  { value: 'tokens', label: 'Tokens' },
] as const;
const GROUPS = { users: 'Person', projects: 'Project', models: 'Model', days: 'Day' };
type Group = keyof typeof GROUPS;

type Props = { report: SpendingReport; groups: [Group, ...Group[]] };

export function ReportView({ report, groups }: Props): ReactNode {
  const { total } = report;
  const [chosen, setMeasure] = useState<Measure>();
  const [group, setGroup] = useState(groups[0]);
  const measure = chosen ?? (total.costUsd ? 'cost' : 'tokens');
  if (total.calls === 0) return <EmptyState icon={ChartColumn} title="No model calls in this period" />;

  const shares: Share[] =
    group === 'days'
      ? report.days.map((day) => ({ ...day, name: formatDay(day.id) })).reverse()
      : report[group].toSorted((a, b) => sizeOf(b, measure) - sizeOf(a, measure));
  const figures = {
    Cost: costOf(total),
    Tokens: sizeOf(total, 'tokens').toLocaleString('en'),
    ...(total.unpricedTokens > 0 && { 'Tokens with no price': total.unpricedTokens.toLocaleString('en') }),
    Calls: total.calls.toLocaleString('en'),
  };
  return (
    <div className="divide-y">
      <dl className="flex flex-wrap gap-x-10 gap-y-2 px-3 py-3">
        {Object.entries(figures).map(([name, value]) => (
          <div key={name}>
            <dt className="text-xs text-muted">{name}</dt>
            <dd className="text-lg font-semibold tabular-nums">{value}</dd>
          </div>
        ))}
      </dl>
      <DayChart report={report} measure={measure} />
      <div className="flex flex-wrap justify-between gap-2 px-3 py-2">
        <Segmented
          label="Group by"
          value={group}
          options={groups.map((value) => ({ value, label: GROUPS[value] }))}
          onValue={setGroup}
        />
        <Segmented label="Bars show" value={measure} options={MEASURES} onValue={setMeasure} />
      </div>
      <div>
        <ShareTable key={group} heading={GROUPS[group]} shares={shares} measure={measure} />
      </div>
    </div>
  );
}
