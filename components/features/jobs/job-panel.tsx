import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Cog } from 'lucide-react';
import type { ReactNode } from 'react';
import { FoldPanel } from '@/components/content/fold-panel';
import { api } from '@/components/platform/api';
import { useSession } from '@/components/platform/session/session';
import { jobList } from '@/lib/protocol/jobs';
import { JobRow } from './job-row';

export function JobPanel(): ReactNode {
  const sessionId = useSession(({ state }) => state?.id);
  const changedAt = useSession(({ latest }) =>
    Math.max(latest['job.started']?.seq ?? 0, latest['job.ended']?.seq ?? 0),
  );
  const jobs = useQuery({
    queryKey: ['jobs', sessionId, changedAt],
    queryFn: async () => (await api.get(`/sessions/${sessionId}/jobs`, jobList)).jobs,
    enabled: sessionId !== undefined,
    placeholderData: keepPreviousData,
  }).data;
  if (!sessionId || !jobs?.length) return null;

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
