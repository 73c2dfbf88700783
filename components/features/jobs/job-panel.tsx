import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Cog } from 'lucide-react';
import type { ReactNode } from 'react';
import { FoldPanel } from '@/components/content/fold-panel';
import { apiQuery } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { JobRow } from './job-row';

export function JobPanel(): ReactNode {
  const { sessionId } = useWorkspace();
  const changedAt = useSession(({ latest }) =>
    Math.max(latest['job.started']?.seq ?? 0, latest['job.ended']?.seq ?? 0),
  );
  const jobs = useQuery({
    ...apiQuery('/sessions/{id}/jobs', { id: sessionId }, changedAt),
    select: ({ jobs }) => jobs,
    placeholderData: keepPreviousData,
  }).data;
  if (!jobs?.length) return null;

  const newestFirst = jobs.toReversed();
  const running = newestFirst.filter(({ end }) => !end);
  return (
    <FoldPanel
      title="Jobs"
      icon={Cog}
      count={running.length > 0 ? `${running.length} running` : `${jobs.length} ended`}
      gist={running[0]?.description ?? running[0]?.command}
      openAtFirst={false}
    >
      <ul className="max-h-[40vh] overflow-y-auto px-1.5 pb-1.5">
        {[...running, ...newestFirst.filter(({ end }) => end)].map((job) => (
          <JobRow key={job.jobId} sessionId={sessionId} job={job} />
        ))}
      </ul>
    </FoldPanel>
  );
}
