import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { describeMeter, fullestOf, isNear, RaiseCap, shareOf } from '@/components/features/spending';
import { api } from '@/components/platform/api';
import { useInstallation } from '@/components/platform/installation';
import { projectModelsQuery } from '@/components/platform/models';
import { useSession } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { useSessionMeters, useSessionModel } from '@/components/platform/use-session-model';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { toastError } from '@/components/ui/toast';
import type { ModelChoice } from '@/lib/protocol/models';
import type { SessionSummary } from '@/lib/protocol/sessions';
import { modelOptions } from './model-options';

/** A session that is older than the first working endpoint keeps the one without a key, until somebody moves it. */
export function ModelOffer(): ReactNode {
  const session = useSession(({ state }) => state);
  const configured = useInstallation()?.model.configured;
  if (!session || session.archivedAt || !configured) return null;
  return <Replacement session={session} endpointId={session.model.endpointId} />;
}

function Replacement({ session, endpointId }: { session: SessionSummary; endpointId: string }): ReactNode {
  // What was loaded earlier may be from before the endpoint got its key.
  const { data: offered, isFetchedAfterMount } = useQuery(projectModelsQuery(session.projectId));
  const drives = useSessionRights()?.drive;
  const choose = useMutation({
    mutationFn: (choice: ModelChoice) => api.put('/sessions/{id}/model', { id: session.id, body: choice }),
    onError: toastError,
  });
  const own = offered?.endpoints.find(({ id }) => id === endpointId);
  if (!isFetchedAfterMount || !offered || !own || own.ready || !own.allowed) return null;
  const other = modelOptions(offered).find(({ choice }) => choice.endpointId !== endpointId);
  const use = other && drives && (
    <Button
      size="sm"
      className="max-w-64"
      busy={choose.isPending}
      onClick={() => choose.mutate(other.choice)}
    >
      <span className="truncate">Use {other.label}</span>
    </Button>
  );
  return (
    <Banner tone="warning" actions={use}>
      This session uses {own.name}, which has no key.
    </Banner>
  );
}

/** Says what is about to stop the agent. Once it has, the failed turn says so. */
export function ModelWarning(): ReactNode {
  const problem = useSessionModel()?.problem;
  const fullest = fullestOf(useSessionMeters());
  const failed = useSession(({ state }) => state?.status === 'error');
  if (failed) return null;
  if (problem) return <Banner tone="warning">{problem}</Banner>;
  if (!fullest || !isNear(fullest)) return null;
  const cap = fullest.scope === 'session' ? 'This session’s cap' : 'The monthly cap';
  return (
    <Banner tone="warning" actions={<RaiseCap />}>
      {cap} is {shareOf(fullest) >= 1 ? 'used up' : 'nearly used up'}: {describeMeter(fullest)}. An admin can
      raise it.
    </Banner>
  );
}
