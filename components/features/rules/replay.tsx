import { useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { routeKey } from '@/components/platform/queries';
import { transcriptPath } from '@/components/platform/session/session-status';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { countOf } from '@/components/ui/format';
import { TimeAgo } from '@/components/ui/time-ago';
import { useSettled } from '@/components/ui/use-settled';
import type { RuleSet } from '@/lib/protocol/permissions';
import {
  type ReplayChange,
  type ReplayedCall,
  type ReplayOutcome,
  replayOutcome,
} from '@/lib/protocol/replay';
import { placeOf } from './queries';

const FIRST_SHOWN = 10;
const MORE_SHOWN = 100;

const WORDS: Record<ReplayOutcome, string> = {
  allow: 'allowed',
  ask: 'asked about',
  askMaintainer: 'put to a maintainer',
  deny: 'denied',
};

const calls = (count: number): string => countOf(count, 'call');

type Props = { owner: { layer: 'organisation' } | { layer: 'project'; id: string }; rules: RuleSet };

/** What unsaved rules would have decided differently. It follows `rules`, and a replay that is outdated stops. */
export function Replay({ owner, rules }: Props): ReactNode {
  const { id } = placeOf(owner);
  const route = owner.layer === 'project' ? '/projects/{id}/rules/replay' : '/organisation/rules/replay';
  const body = { rules: useSettled(rules) };
  const { data, error, refetch } = useQuery({
    queryKey: routeKey(route, { id, body }),
    queryFn: ({ signal }) => api.post(route, { id, body, signal }),
    gcTime: 0,
    staleTime: Infinity,
    retry: false,
  });

  if (error) {
    const retry = (
      <Button size="sm" onClick={() => refetch()}>
        Try again
      </Button>
    );
    return (
      <Banner tone="danger" actions={retry}>
        Past calls could not be replayed. {error.message}
      </Banner>
    );
  }
  if (!data) return <Banner busy>Replaying past calls…</Banner>;
  if (data.judged === 0) return <Banner>There are no past calls to replay yet.</Banner>;
  const changed = data.changes.reduce((sum, { count }) => sum + count, 0);
  return (
    <section aria-label="Replay" className="flex min-w-0 flex-col gap-2">
      <Banner>
        {changed === 0 ? 'None' : changed.toLocaleString('en')} of {calls(data.judged)} so far would be
        decided differently.
      </Banner>
      {data.changes.map((change) => (
        <Change key={`${change.from} ${change.to}`} change={change} />
      ))}
    </section>
  );
}

function Change({ change }: { change: ReplayChange }): ReactNode {
  const { from, to, count, hidden, rules } = change;
  const [shown, setShown] = useState(FIRST_SHOWN);
  const loosens = replayOutcome.options.indexOf(to) < replayOutcome.options.indexOf(from);
  const unlisted = count - hidden - change.calls.length;
  return (
    <details open className="group overflow-hidden rounded-lg border">
      <summary className="flex cursor-pointer list-none items-center gap-2 bg-panel px-3 py-2 -outline-offset-2">
        <ChevronRight aria-hidden size={14} className="shrink-0 text-muted group-open:rotate-90" />
        <span className="flex-1 font-medium">
          {calls(count)} {WORDS[to]} instead of {WORDS[from]}
        </span>
        <span className={clsx('text-xs', loosens ? 'text-warning' : 'text-muted')}>
          {loosens ? 'Looser' : 'Stricter'}
        </span>
      </summary>
      <ul className="divide-y border-t">
        {rules.length > 0 && (
          <li className="flex flex-wrap gap-x-4 gap-y-1 px-3 py-1.5 text-xs text-muted">
            {rules.map((cause) => (
              <span key={cause.rule} className="wrap-anywhere">
                <code className="text-ink">{cause.rule}</code> × {cause.count.toLocaleString('en')}
              </span>
            ))}
          </li>
        )}
        {change.calls.slice(0, shown).map((call) => (
          <CallRow key={`${call.sessionId} ${call.seq}`} call={call} />
        ))}
        {shown < change.calls.length ? (
          <li className="px-1 py-1">
            <Button size="sm" variant="ghost" onClick={() => setShown(shown + MORE_SHOWN)}>
              Show more
            </Button>
          </li>
        ) : (
          unlisted > 0 && <li className="px-3 py-1.5 text-muted">And {calls(unlisted)} before these.</li>
        )}
        {hidden > 0 && (
          <li className="px-3 py-1.5 text-muted">{calls(hidden)} in sessions that are not open to you.</li>
        )}
      </ul>
    </details>
  );
}

function CallRow({ call }: { call: ReplayedCall }): ReactNode {
  return (
    <li>
      {/* A new tab, since leaving this one would lose the unsaved rules. */}
      <a
        href={transcriptPath(call.sessionId, call.seq)}
        target="_blank"
        rel="noreferrer"
        title={[call.subject, call.rule].filter(Boolean).join('\n')}
        className="flex items-baseline gap-2 px-3 py-1.5 -outline-offset-2 hover:bg-hover"
      >
        <span className="shrink-0 text-muted">{call.tool ?? 'Connection'}</span>
        <code className="min-w-0 flex-1 truncate text-xs">{call.subject}</code>
        <span className="max-w-40 truncate text-xs text-muted max-sm:hidden">{call.sessionTitle}</span>
        <span className="text-xs text-muted">
          <TimeAgo at={call.at} />
        </span>
      </a>
    </li>
  );
}
