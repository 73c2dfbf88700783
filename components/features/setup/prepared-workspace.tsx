import { useMutation, useQuery } from '@tanstack/react-query';
import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { Output } from '@/components/content/output-view';
import { api } from '@/components/platform/api';
import { apiQuery } from '@/components/platform/queries';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { formatBytes } from '@/components/ui/format';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import { toastError } from '@/components/ui/toast';
import type { PreparedWorkspace as Prepared } from '@/lib/protocol/prepared';

/** Nothing for a project without a set-up command. */
export function PreparedWorkspace({
  projectId: id,
  maintains,
}: {
  projectId: string;
  maintains: boolean;
}): ReactNode {
  const { data, refetch } = useQuery(apiQuery('/projects/{id}/setup', { id }));
  const prepare = useMutation({
    mutationFn: () => api.post('/projects/{id}/setup/prepare', { id }),
    onError: toastError,
    onSettled: () => refetch(),
  });
  if (!data?.inForce.command) return null;

  const { status, log } = data.prepared;
  return (
    <Section
      title="Prepared workspace"
      description="The default branch after set-up. Each new session starts from a private copy."
      action={
        maintains && (
          <Button icon={RefreshCw} busy={prepare.isPending} onClick={() => prepare.mutate()}>
            {status === 'none' ? 'Prepare now' : 'Prepare again'}
          </Button>
        )
      }
    >
      {status === 'none' ? (
        <p className="p-3 text-muted">There is none yet. It is prepared when the next session starts.</p>
      ) : (
        <>
          <Banner flush tone={status === 'failed' ? 'danger' : 'info'} busy={status === 'building'}>
            <Summary prepared={data.prepared} />
          </Banner>
          <Output
            text={log?.trimEnd() || (status === 'building' ? 'No output yet.' : 'No output.')}
            fromEnd
          />
        </>
      )}
    </Section>
  );
}

function Summary({ prepared }: { prepared: Prepared }): ReactNode {
  const { status, endedAt, bytes = 0, failure } = prepared;
  const commit = <code>{prepared.commit?.slice(0, 8)}</code>;
  if (!endedAt) return <>Preparing {commit}. Sessions do not wait for it.</>;
  if (status === 'failed')
    return (
      <>
        Preparing {commit} failed <TimeAgo at={endedAt} />, so sessions run the set-up command themselves.{' '}
        {failure}
      </>
    );
  return (
    <>
      Ready. Prepared <TimeAgo at={endedAt} /> from {commit}, and takes {formatBytes(bytes)}.
    </>
  );
}
