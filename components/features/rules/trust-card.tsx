import { useMutation, useQueryClient } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { ShieldAlert, ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { ExactText } from '@/components/ui/exact-text';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import { TimeAgo } from '@/components/ui/time-ago';
import type { Grant, TrustPiece } from '@/lib/protocol/trust';
import { refreshRules } from './queries';

type Props = { projectId: string; piece: TrustPiece; maintains: boolean };
type Line = Grant & { change?: 'Added' | 'Removed' };

/** What changed since the last trusted version comes first. */
function linesOf({ grants, lastTrusted }: TrustPiece): Line[] {
  const before = lastTrusted?.grants ?? grants;
  const isIn = (others: Grant[], { kind, text }: Grant): boolean =>
    others.some((other) => other.kind === kind && other.text === text);
  return [
    ...grants.filter((grant) => !isIn(before, grant)).map((grant): Line => ({ ...grant, change: 'Added' })),
    ...before.filter((grant) => !isIn(grants, grant)).map((grant): Line => ({ ...grant, change: 'Removed' })),
    ...grants.filter((grant) => isIn(before, grant)),
  ];
}

/** One piece of a repository, with all that trusting it would grant. */
export function TrustCard({ projectId, piece, maintains }: Props): ReactNode {
  const queries = useQueryClient();
  const { name, hash, title, source, status, lastTrusted } = piece;
  const trusted = status === 'trusted';
  const decide = useMutation({
    mutationFn: () =>
      trusted
        ? api.delete('/projects/{id}/trust', { id: projectId, query: { name } })
        : api.post('/projects/{id}/trust', { id: projectId, body: { name, hash } }),
    onSettled: () => refreshRules(queries),
  });
  const Icon = trusted ? ShieldCheck : ShieldAlert;

  return (
    <section aria-label={title} className="flex flex-col gap-2 p-3">
      <div className="flex items-start gap-2">
        <Icon
          aria-hidden
          size={16}
          className={clsx('mt-0.5 shrink-0', trusted ? 'text-success' : 'text-warning')}
        />
        <div className="min-w-0 flex-1 wrap-anywhere">
          <h3 className="font-medium">{title}</h3>
          <p className="text-xs text-muted">
            {source} · {!trusted && 'Waits for a maintainer’s trust. '}
            {lastTrusted && (
              <>
                {trusted ? 'Trusted by' : 'Changed since it was trusted by'} {lastTrusted.person.name}{' '}
                <TimeAgo at={lastTrusted.at} />
              </>
            )}
          </p>
        </div>
        {maintains && (
          <Button
            size="sm"
            variant={trusted ? 'secondary' : 'primary'}
            busy={decide.isPending}
            onClick={() => decide.mutate()}
          >
            {trusted ? 'Withdraw trust' : 'Trust'}
          </Button>
        )}
      </div>
      <ErrorBanner error={decide.error} />
      <ul
        ref={keyboardScrollable}
        className={clsx('rounded-md border py-1 text-xs', trusted && 'max-h-48 overflow-y-auto')}
      >
        {linesOf(piece).map(({ kind, text, change }, index) => (
          <li
            key={index}
            className={clsx(
              'flex gap-2 px-2 py-0.5',
              change === 'Added' && 'bg-success-soft',
              change === 'Removed' && 'bg-danger-soft',
            )}
          >
            <span className="w-20 shrink-0 text-muted">{kind}</span>
            <code
              className={clsx(
                'min-w-0 flex-1 whitespace-pre-wrap wrap-anywhere',
                change === 'Removed' && 'line-through',
              )}
            >
              <ExactText text={text} />
            </code>
            {change && <span className="text-muted">{change}</span>}
          </li>
        ))}
      </ul>
    </section>
  );
}
