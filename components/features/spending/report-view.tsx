import { ChartColumn } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import { Segmented } from '@/components/ui/segmented';
import { totalTokens } from '@/lib/protocol/content';
import {
  addDays,
  daysIn,
  formatAmount,
  type Share,
  type SpendingReport,
  type Spent,
} from '@/lib/protocol/spending';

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

/** What a chart's bars stand for. */
type Measure = 'cost' | 'tokens';

function sizeOf(spent: Spent, measure: Measure): number {
  return measure === 'cost' ? (spent.costUsd ?? 0) : totalTokens(spent);
}

function costOf({ costUsd, unpricedTokens }: Spent): string {
  if (costUsd === null) return 'Unknown';
  return formatAmount(costUsd, 'usd') + (unpricedTokens > 0 ? ' + unknown' : '');
}

function formatDay(day: string): string {
  return new Date(day).toLocaleDateString('en', {
    month: 'short',
    day: 'numeric',
    year: 'numeric',
    timeZone: 'UTC',
  });
}

/** A bar a day. Screen readers get its gist here, and its numbers from the table that follows it. */
function DayChart({ report, measure }: { report: SpendingReport; measure: Measure }): ReactNode {
  const spentOn = new Map(report.days.map((day) => [day.id, day]));
  const days = Array.from({ length: daysIn(report) }, (_, offset) => addDays(report.from, offset));
  const highest = Math.max(...report.days.map((day) => sizeOf(day, measure)));
  const peak = formatAmount(highest, measure === 'cost' ? 'usd' : 'tokens');
  const unknown = measure === 'cost' && report.total.costUsd === null;

  return (
    <figure className="px-3 py-3 text-xs text-muted tabular-nums">
      <figcaption className="flex justify-between gap-3 pb-1">
        <span>{measure === 'cost' ? 'Known cost' : 'Tokens'} per day</span>
        <span>{unknown ? 'None of these models has a price' : `Highest: ${peak}`}</span>
      </figcaption>
      <div aria-hidden className="flex h-32 border-y border-b-line-strong">
        {days.map((day) => {
          const spent = spentOn.get(day);
          const size = spent ? sizeOf(spent, measure) : 0;
          const figures = spent
            ? `${costOf(spent)}, ${formatAmount(sizeOf(spent, 'tokens'), 'tokens')}`
            : 'no calls';
          return (
            <div
              key={day}
              title={`${formatDay(day)}: ${figures}`}
              className="flex min-w-0 flex-1 items-end justify-center hover:bg-hover"
            >
              {size > 0 && (
                <div
                  className="min-h-0.5 w-3/4 max-w-10 rounded-t-xs bg-accent forced-color-adjust-none"
                  style={{ height: `${(100 * size) / highest}%` }}
                />
              )}
            </div>
          );
        })}
      </div>
      <p className="flex justify-between pt-1">
        <span>{formatDay(report.from)}</span>
        <span>{formatDay(report.to)}</span>
      </p>
    </figure>
  );
}

const FIRST_ROWS = 10;
const COUNTS = [
  ['calls', 'Calls'],
  ['inputTokens', 'Input'],
  ['cacheReadTokens', 'Cache read'],
  ['cacheWriteTokens', 'Cache write'],
  ['outputTokens', 'Output'],
] as const;
const cell = 'px-3 py-2 text-right whitespace-nowrap';

type ShareTableProps = { heading: string; shares: Share[]; measure: Measure };

/** A bar chart that is its own table of numbers. */
function ShareTable({ heading, shares, measure }: ShareTableProps): ReactNode {
  const [all, setAll] = useState(false);
  const highest = Math.max(...shares.map((share) => sizeOf(share, measure)));
  const label = `Spending by ${heading.toLowerCase()}`;
  return (
    <>
      <div ref={keyboardScrollable} className="overflow-x-auto -outline-offset-2">
        <table aria-label={label} className="w-full min-w-3xl table-fixed tabular-nums">
          <thead className="bg-panel text-xs text-muted">
            <tr className="*:font-medium">
              <th scope="col" className="w-40 px-3 py-2 text-left md:w-64">
                {heading}
              </th>
              <th scope="col" className={`${cell} w-34`}>
                Cost
              </th>
              {COUNTS.map(([key, name]) => (
                <th key={key} scope="col" className={`${cell} ${key === 'calls' ? 'w-16' : ''}`}>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {(all ? shares : shares.slice(0, FIRST_ROWS)).map((share) => (
              <tr key={share.id} className="border-t">
                <th scope="row" className="px-3 py-2 text-left font-normal wrap-anywhere">
                  {share.name}
                  <div aria-hidden className="mt-1 h-1.5 rounded-full bg-hover">
                    <div
                      className="h-full rounded-full bg-accent forced-color-adjust-none"
                      style={{ width: `${(100 * sizeOf(share, measure)) / (highest || 1)}%` }}
                    />
                  </div>
                </th>
                <td className="px-3 py-2 text-right font-medium">{costOf(share)}</td>
                {COUNTS.map(([key]) => (
                  <td key={key} className={`${cell} pl-0 text-muted`}>
                    {share[key].toLocaleString('en')}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {!all && shares.length > FIRST_ROWS && (
        <div className="border-t px-1 py-1">
          <Button size="sm" variant="ghost" onClick={() => setAll(true)}>
            Show all {shares.length}
          </Button>
        </div>
      )}
    </>
  );
}
