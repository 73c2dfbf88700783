import { useQuery } from '@tanstack/react-query';
import { Plug, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery } from '@/components/platform/queries';
import { Button, IconButton } from '@/components/ui/button';
import { ConfirmDialog } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { countOf } from '@/components/ui/format';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { McpServer } from '@/lib/protocol/mcp';
import { ServerDialog } from './server-dialog';
import { FOR_NO_PROJECT } from './wording';

export function McpTab(): ReactNode {
  const query = useQuery(apiQuery('/mcp-servers'));
  const [dialog, setDialog] = useState<{ editing?: McpServer; removing?: McpServer }>();
  const close = (): void => setDialog(undefined);
  const { editing, removing } = dialog ?? {};
  return (
    <Section
      title="MCP servers"
      description="Their tools reach agents without a maintainer’s trust. Rules and modes still judge each call."
      action={
        <Button icon={Plus} onClick={() => setDialog({})}>
          Add server
        </Button>
      }
    >
      <Loaded query={query} what="MCP servers">
        {({ servers }) =>
          servers.length === 0 ? (
            <EmptyState icon={Plug} title="No server is provided">
              Add one for some projects or all. A repository can also name its own, in .mcp.json.
            </EmptyState>
          ) : (
            <ul className="divide-y">
              {servers.map((server) => (
                <li key={server.id} aria-label={server.name} className="flex items-center gap-2 px-3 py-2.5">
                  <Summary server={server} />
                  <Button size="sm" onClick={() => setDialog({ editing: server })}>
                    Edit
                  </Button>
                  <IconButton
                    size="sm"
                    icon={Trash2}
                    label={`Remove ${server.name}`}
                    onClick={() => setDialog({ removing: server })}
                  />
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      {dialog && !removing && <ServerDialog server={editing} onSaved={query.refetch} onClose={close} />}
      {removing && (
        <ConfirmDialog
          title={`Remove ${removing.name}?`}
          description="Its stored secrets are deleted, and running sessions lose its tools."
          action="Remove"
          onConfirm={() => api.delete('/mcp-servers/{id}', { id: removing.id }).then(() => query.refetch())}
          onClose={close}
        />
      )}
    </Section>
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
