import { useMutation, useQuery } from '@tanstack/react-query';
import { PackageCheck, PackageOpen, PackageX } from 'lucide-react';
import type { ReactNode } from 'react';
import { FoldPanel } from '@/components/content/fold-panel';
import { Output } from '@/components/content/output-view';
import { api } from '@/components/platform/api';
import { apiQuery } from '@/components/platform/queries';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Button } from '@/components/ui/button';
import { ExactText } from '@/components/ui/exact-text';
import { toastError } from '@/components/ui/toast';
import { describeSetupEnd } from '@/lib/protocol/setup';

/** The set-up command's latest run in this session. */
export function SetupPanel(): ReactNode {
  const { sessionId } = useWorkspace();
  const { data, refetch } = useQuery(apiQuery('/sessions/{id}/setup', { id: sessionId }));
  const act = useMutation({
    mutationFn: (action: 'run' | 'stop') => api.post(`/sessions/{id}/setup/${action}`, { id: sessionId }),
    onError: toastError,
    onSettled: () => refetch(),
  });
  const drives = useSessionRights()?.drive;
  if (!data?.run) return null;

  const { command, log, end } = data.run;
  const done = end?.exitCode === 0;
  return (
    <FoldPanel
      title="Set-up"
      icon={end ? (done ? PackageCheck : PackageX) : PackageOpen}
      count={end ? (done ? 'done' : describeSetupEnd(end)) : 'running'}
      gist={done ? undefined : log.trimEnd().split('\n').at(-1)}
      openAtFirst={false}
    >
      <div className="flex flex-col gap-1.5 px-3 pb-2.5">
        <div className="flex items-center gap-2">
          <code className="line-clamp-3 min-w-0 flex-1 text-xs whitespace-pre-wrap text-muted wrap-anywhere">
            <ExactText text={command} />
          </code>
          {drives && (!end || data.command) && (
            <Button size="sm" busy={act.isPending} onClick={() => act.mutate(end ? 'run' : 'stop')}>
              {end ? 'Run again' : 'Stop set-up'}
            </Button>
          )}
        </div>
        <div className="rounded-md border bg-canvas">
          <Output text={log.trimEnd() || 'No output.'} fromEnd />
        </div>
      </div>
    </FoldPanel>
  );
}
