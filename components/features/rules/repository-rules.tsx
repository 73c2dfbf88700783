import { useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { RefreshCw, ShieldAlert, ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { Link } from '@/components/platform/link';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { ExactText } from '@/components/ui/exact-text';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import { toastError } from '@/components/ui/toast';
import type { Grant, TrustPiece } from '@/lib/protocol/trust';
import { refreshRules, repositoryQuery, trustQuery } from './queries';
import { ListBadge } from './rule-rows';

const AT_ONCE = ['deny', 'ask'] as const;

type Props = { projectId: string; maintains: boolean };

export function RepositoryRules({ projectId, maintains }: Props): ReactNode {
  const repository = useQuery(repositoryQuery(projectId));
  const trust = useQuery(trustQuery(projectId));
  const fetchNow = useMutation({
    mutationFn: () => api.post('/projects/{id}/repository/fetch', { id: projectId }),
    onError: toastError,
    onSettled: refreshRules,
  });
  const data = repository.data && trust.data && { ...repository.data, pieces: trust.data };
  const query = { data, error: repository.error ?? trust.error, refetch: () => refreshRules() };

  return (
    <Section
      title="From the repository"
      description="Read from the default branch. Restrictions apply at once; grants need trust."
      action={
        <Button icon={RefreshCw} busy={fetchNow.isPending} onClick={() => fetchNow.mutate()}>
          Fetch
        </Button>
      }
    >
      <Loaded query={query} what="repository’s rules">
        {({ files, rules, warnings, pieces }) => {
          const restrictions = AT_ONCE.flatMap((list) => rules[list].map((text) => ({ list, text })));
          return (
            <div className="divide-y">
              {warnings.length > 0 && (
                <Banner tone="warning" flush>
                  {warnings.join('\n')}
                </Banner>
              )}
              {pieces.map((piece) => (
                <TrustCard key={piece.name} projectId={projectId} piece={piece} maintains={maintains} />
              ))}
              {restrictions.length > 0 && (
                <ul aria-label="Restrictions" className="flex flex-col gap-1 p-3">
                  {restrictions.map(({ list, text }) => (
                    <li key={list + text} className="flex gap-2">
                      <ListBadge list={list} />
                      <code className="py-0.5 text-xs wrap-anywhere">
                        <ExactText text={text} />
                      </code>
                    </li>
                  ))}
                </ul>
              )}
              {restrictions.length + pieces.length === 0 && (
                <p className="p-3 text-muted">
                  {files.length > 0
                    ? `No rules in ${files.join(' or ')}.`
                    : 'It has no .claude/settings.json.'}
                </p>
              )}
            </div>
          );
        }}
      </Loaded>
    </Section>
  );
}

/** What a person should know of the repository's settings, if anything. */
export function useRepositoryConcern(projectId: string): { label: string; sentence: string } | undefined {
  const { damaged = false, warnings = [] } = useQuery(repositoryQuery(projectId)).data ?? {};
  const waits = useQuery(trustQuery(projectId)).data?.some(({ status }) => status !== 'trusted');
  if (damaged)
    return { label: 'Damaged settings', sentence: 'A settings file in the repository is damaged.' };
  if (waits) {
    return {
      label: 'Waits for trust',
      sentence: 'What the repository grants waits for a maintainer’s trust.',
    };
  }
  if (warnings.length === 0) return undefined;
  return { label: 'Rule warnings', sentence: 'Some of the repository’s rules do not work as written.' };
}

export function RepositoryConcern({ projectId }: { projectId: string }): ReactNode {
  const concern = useRepositoryConcern(projectId);
  const review = (
    <Link href={`/projects/${projectId}/rules`} className="rounded font-medium text-accent hover:underline">
      Review
    </Link>
  );
  return (
    concern && (
      <Banner tone="warning" actions={review}>
        {concern.sentence}
      </Banner>
    )
  );
}

type linesOfProps = { projectId: string; piece: TrustPiece; maintains: boolean };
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
export function TrustCard({ projectId, piece, maintains }: linesOfProps): ReactNode {
  const { name, hash, title, source, status, lastTrusted } = piece;
  const trusted = status === 'trusted';
  const decide = useMutation({
    mutationFn: () =>
      trusted
        ? api.delete('/projects/{id}/trust', { id: projectId, query: { name } })
        : api.post('/projects/{id}/trust', { id: projectId, body: { name, hash } }),
    onSettled: refreshRules,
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
