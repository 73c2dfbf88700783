import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from '@/components/platform/link';
import { Banner } from '@/components/ui/banner';
import { repositoryQuery, trustQuery } from './queries';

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
