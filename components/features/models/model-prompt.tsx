import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useUser } from '@/components/platform/account';
import { useInstallation } from '@/components/platform/installation';
import { navigate } from '@/components/platform/link';
import { endpointsQuery, localServersQuery } from '@/components/platform/models';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { countOf } from '@/components/ui/format';
import type { LocalServer } from '@/lib/protocol/models';
import { EndpointDialog } from './endpoint-dialog';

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
