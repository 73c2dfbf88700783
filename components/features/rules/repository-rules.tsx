import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { ExactText } from '@/components/ui/exact-text';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { toastError } from '@/components/ui/toast';
import { ListBadge } from './list-badge';
import { refreshRules, repositoryQuery, trustQuery } from './queries';
import { TrustCard } from './trust-card';

const AT_ONCE = ['deny', 'ask'] as const;

type Props = { projectId: string; maintains: boolean };

export function RepositoryRules({ projectId, maintains }: Props): ReactNode {
  const queries = useQueryClient();
  const repository = useQuery(repositoryQuery(projectId));
  const trust = useQuery(trustQuery(projectId));
  const fetchNow = useMutation({
    mutationFn: () => api.post('/projects/{id}/repository/fetch', { id: projectId }),
    onError: toastError,
    onSettled: () => refreshRules(queries),
  });
  const data = repository.data && trust.data && { ...repository.data, pieces: trust.data };
  const query = { data, error: repository.error ?? trust.error, refetch: () => refreshRules(queries) };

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
