import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { describeMeter, fullestOf, isNear, RaiseCap, shareOf } from '@/components/features/spending';
import { useUser } from '@/components/platform/account';
import { useInstallation } from '@/components/platform/installation';
import { navigate } from '@/components/platform/link';
import {
  endpointsQuery,
  localServersQuery,
  projectModelsQuery,
  useSessionMeters,
  useSessionModel,
} from '@/components/platform/models';
import { useSession } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { countOf } from '@/components/ui/format';
import type { LocalServer } from '@/lib/protocol/models';
import type { SessionSummary } from '@/lib/protocol/sessions';
import { EndpointDialog } from './endpoint-dialog';
import { modelOptions, useModelChoice } from './model-picker';

/** Asks for a model while the default endpoint cannot be used. */
export function ModelPrompt(): ReactNode {
  const status = useInstallation()?.model;
  const isAdmin = useUser().role === 'admin';
  if (!status || status.configured) return null;
  return isAdmin ? <Offer /> : <Banner>The agent needs a model. Ask an admin to set one up.</Banner>;
}

function Offer(): ReactNode {
  // The default is changed, and none added, so that the sessions which already have it get the model too.
  const endpoint = useQuery(endpointsQuery).data?.find(({ isDefault }) => isDefault);
  const servers = useQuery(localServersQuery).data ?? [];
  const [opened, setOpened] = useState<{ server?: LocalServer }>();
  const actions = (
    <>
      {servers.map((server) => (
        <Button key={server.baseUrl} size="sm" variant="primary" onClick={() => setOpened({ server })}>
          Use {server.name}
          {servers.some((other) => other !== server && other.name === server.name) &&
            ` on port ${new URL(server.baseUrl).port}`}
        </Button>
      ))}
      <Button size="sm" onClick={() => setOpened({})}>
        Choose a provider
      </Button>
    </>
  );
  return (
    <>
      <Banner actions={endpoint && actions}>
        The agent needs a model. {servers.map(describe).join(' ') || 'Everything else works without one.'}
      </Banner>
      {opened && (
        <EndpointDialog
          title="Set up a model"
          endpoint={endpoint}
          server={opened.server}
          onClose={() => setOpened(undefined)}
        />
      )}
    </>
  );
}

function describe({ name, models }: LocalServer): string {
  const holding = models.length > 0 ? countOf(models.length, 'model') : 'no models yet';
  return `${name} is running on Berth’s server, with ${holding}.`;
}

/** Faults that trying again does not mend until an endpoint, or the session's model, is changed. */
const ENDPOINT_FAULTS = new Set([
  'model_key_rejected',
  'model_unreachable',
  'model_not_found',
  'no_tool_calls',
  'window_too_small',
]);

export function ModelSettingsButton({ code }: { code: string }): ReactNode {
  if (useUser().role !== 'admin' || !ENDPOINT_FAULTS.has(code)) return null;
  return (
    <Button size="sm" onClick={() => navigate('/admin/models')}>
      Model settings
    </Button>
  );
}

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
  const choose = useModelChoice(session.id);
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
