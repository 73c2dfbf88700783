import { keepPreviousData, useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { CircleStop, Cog } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { FoldPanel } from '@/components/content/fold-panel';
import { Output } from '@/components/content/output-view';
import { api } from '@/components/platform/api';
import { apiQuery } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { IconButton } from '@/components/ui/button';
import { ExactText } from '@/components/ui/exact-text';
import { Loaded } from '@/components/ui/loaded';
import { toastError } from '@/components/ui/toast';
import type { Job } from '@/lib/protocol/jobs';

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

const REFRESH_MS = 1000;

function stateOf({ end }: Job): { label: string; dot: string } {
  if (!end) return { label: 'running', dot: 'animate-pulse bg-accent' };
  if (end.outcome === 'stopped') return { label: 'stopped', dot: 'bg-line-strong' };
  if (end.exitCode === 0) return { label: 'done', dot: 'bg-success' };
  const killed = end.outcome === 'lost' ? 'lost' : 'killed';
  return { label: end.exitCode === null ? killed : `exit ${end.exitCode}`, dot: 'bg-danger' };
}

function JobRow({ sessionId, job }: { sessionId: string; job: Job }): ReactNode {
  const [open, setOpen] = useState(false);
  const stop = useMutation({
    mutationFn: () => api.post('/sessions/{id}/jobs/{jobId}/stop', { id: sessionId, jobId: job.jobId }),
    onError: toastError,
  });
  const mayStop = useSessionRights()?.drive && !job.end;
  const { label, dot } = stateOf(job);
  return (
    <li>
      <div className="flex items-center gap-1">
        <button
          type="button"
          aria-expanded={open}
          className="flex h-7 min-w-0 flex-1 items-center gap-2 rounded-md px-2 whitespace-nowrap -outline-offset-2 hover:bg-hover"
          onClick={() => setOpen(!open)}
        >
          <span aria-hidden className={clsx('size-2 shrink-0 rounded-full', dot)} />
          <span className="text-xs text-muted tabular-nums">{job.jobId}</span>
          <span className="truncate font-mono text-xs">
            <ExactText text={job.command} />
          </span>
          <span className="ml-auto text-xs text-muted">{label}</span>
        </button>
        {mayStop && (
          <IconButton
            label={`Stop job ${job.jobId}`}
            icon={CircleStop}
            disabled={stop.isPending}
            onClick={() => stop.mutate()}
          />
        )}
      </div>
      {open && <JobOutput id={sessionId} jobId={job.jobId} running={!job.end} />}
    </li>
  );
}

function JobOutput({ id, jobId, running }: { id: string; jobId: string; running: boolean }): ReactNode {
  const query = useQuery({
    ...apiQuery('/sessions/{id}/jobs/{jobId}/output', { id, jobId }, running),
    // The output is kept in the sandbox, so the server cannot announce it.
    refetchInterval: running && REFRESH_MS,
    placeholderData: keepPreviousData,
  });
  return (
    <div className="mx-1.5 my-1 rounded-md border bg-canvas">
      <Loaded query={query} what="output">
        {({ output }) => <Output text={output.trimEnd() || 'No output.'} fromEnd />}
      </Loaded>
    </div>
  );
}
