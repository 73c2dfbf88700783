import { useQuery } from '@tanstack/react-query';
import { Plug, Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery, refresh } from '@/components/platform/queries';
import { Button, IconButton } from '@/components/ui/button';
import { Confirm, Opens } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { countOf } from '@/components/ui/format';
import { LoadedList } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { McpServer } from '@/lib/protocol/mcp';
import { FOR_NO_PROJECT } from './mcp-tool';
import { ServerDialog } from './server-dialog';

export function McpTab(): ReactNode {
  const query = useQuery(apiQuery('/mcp-servers'));
  return (
    <Section
      title="MCP servers"
      description="Their tools reach agents without a maintainer’s trust. Rules and modes still judge each call."
      action={
        <Opens dialog={(close) => <ServerDialog onClose={close} />}>
          <Button icon={Plus}>Add server</Button>
        </Opens>
      }
    >
      <LoadedList
        query={query}
        what="MCP servers"
        empty={
          <EmptyState icon={Plug} title="No server is provided">
            Add one for some projects or all. A repository can also name its own, in .mcp.json.
          </EmptyState>
        }
      >
        {({ servers }) => servers.map((server) => <ServerRow key={server.id} server={server} />)}
      </LoadedList>
    </Section>
  );
}

function ServerRow({ server }: { server: McpServer }): ReactNode {
  return (
    <li aria-label={server.name} className="flex items-center gap-2 px-3 py-2.5">
      <Summary server={server} />
      <Opens dialog={(close) => <ServerDialog server={server} onClose={close} />}>
        <Button size="sm">Edit</Button>
      </Opens>
      <Confirm
        title={`Remove ${server.name}?`}
        description="Its stored secrets are deleted, and running sessions lose its tools."
        action="Remove"
        onConfirm={() =>
          api.delete('/mcp-servers/{id}', { id: server.id }).then(() => refresh('/mcp-servers'))
        }
      >
        <IconButton size="sm" icon={Trash2} label={`Remove ${server.name}`} />
      </Confirm>
    </li>
  );
}

function Summary({ server: { name, launch, projectIds, secretNames } }: { server: McpServer }): ReactNode {
  const local = launch.type === 'stdio';
  const facts = [
    local ? 'In the sandbox' : 'Remote',
    projectIds ? projectIds.length > 0 && countOf(projectIds.length, 'project') : 'All projects',
    secretNames.length > 0 && countOf(secretNames.length, local ? 'variable' : 'header'),
  ];
  return (
    <div className="min-w-0 flex-1 wrap-anywhere">
      <p>
        <span className="mr-2 font-medium">{name}</span>
        <span className="text-xs text-muted">{facts.filter(Boolean).join(' · ')}</span>
      </p>
      {projectIds?.length === 0 && <p className="text-xs text-warning">{FOR_NO_PROJECT}</p>}
      <p className="truncate font-mono text-xs text-muted">
        {local ? [launch.command, ...launch.args].join(' ') : launch.url}
      </p>
    </div>
  );
}
