import { useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { routeKey } from '@/components/platform/queries';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { Meter } from '@/lib/protocol/spending';
import { describeMeter, isNear, shareOf } from './meters';
import { ReportView } from './report-view';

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
