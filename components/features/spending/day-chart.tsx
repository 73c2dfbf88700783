import type { ReactNode } from 'react';
import { addDays, daysIn, formatAmount, type SpendingReport } from '@/lib/protocol/spending';
import { costOf, formatDay, type Measure, sizeOf } from './measures';

/** A bar a day. Screen readers get its gist here, and its numbers from the table that follows it. */
export function DayChart({ report, measure }: { report: SpendingReport; measure: Measure }): ReactNode {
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
