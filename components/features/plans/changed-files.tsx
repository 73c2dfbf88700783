import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { apiQuery } from '@/components/platform/queries';
import { ErrorBanner } from '@/components/ui/banner';
import { IconButton } from '@/components/ui/button';
import { countOf } from '@/components/ui/format';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { ChangedFiles as Listing, PlanState } from '@/lib/protocol/plans';

const REFRESH_MS = 5000;

const GROUPS = [
  { named: 'no', title: 'Not named in the plan', tone: 'bg-warning-soft text-warning' },
  { named: 'folder', title: 'In a folder that the plan names', tone: 'bg-panel text-muted' },
  { named: 'file', title: 'Named in the plan', tone: 'bg-panel text-muted' },
] as const;

export function ChangedFiles({ session: { id, status } }: Pick<PlanState, 'session'>): ReactNode {
  const query = useQuery({
    // The list is fetched again when a turn ends, and now and then during one.
    ...apiQuery('/sessions/{id}/plan/changes', { id }, status),
    placeholderData: keepPreviousData,
    staleTime: 0,
    refetchInterval: status === 'running' && REFRESH_MS,
  });
  return (
    <Section
      title="Changed files"
      description="Since the session began, whether committed or not."
      action={<IconButton label="List them again" icon={RefreshCw} onClick={() => void query.refetch()} />}
    >
      {query.data && <ErrorBanner error={query.error} />}
      <Loaded query={query} what="changed files">
        {(listing) => <Groups {...listing} />}
      </Loaded>
    </Section>
  );
}

function Groups({ files, total }: Listing): ReactNode {
  if (total === 0) return <p className="px-3 py-2 text-muted">No file has changed yet.</p>;
  return (
    <div className="divide-y">
      {files.every(({ named }) => named === 'file') && (
        <p className="px-3 py-2 text-success">The plan names every changed file.</p>
      )}
      {GROUPS.map(({ named, title, tone }) => {
        const group = files.filter((file) => file.named === named);
        if (group.length === 0) return null;
        return (
          <div key={named}>
            <h3 className={clsx('px-3 py-1.5 text-xs font-medium', tone)}>
              {title} · {group.length}
            </h3>
            <ul aria-label={title} className="py-1">
              {group.map(({ path, change }) => (
                <li key={path} className="flex items-baseline justify-between gap-3 px-3 py-1 text-xs">
                  <code className="min-w-0 wrap-anywhere">{path}</code>
                  <span className="shrink-0 text-muted">{change}</span>
                </li>
              ))}
            </ul>
          </div>
        );
      })}
      {total > files.length && (
        <p className="px-3 py-2 text-muted">{countOf(total - files.length, 'more file')} changed.</p>
      )}
    </div>
  );
}
