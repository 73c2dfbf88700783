import { useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { Plug } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { apiQuery } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Dialog } from '@/components/ui/dialog';
import { countOf } from '@/components/ui/format';
import { Spinner } from '@/components/ui/spinner';
import type { SessionMcp } from '@/lib/protocol/mcp';
import { SessionServer } from './session-server';

/** An item of the status bar, for sessions that have MCP servers. */
export function SessionServers(): ReactNode {
  const id = useSession((view) => view.state?.id);
  const projectId = useSession((view) => view.state?.projectId);
  return id && projectId && <Servers sessionId={id} projectId={projectId} />;
}

function Servers({ sessionId, projectId }: { sessionId: string; projectId: string }): ReactNode {
  const [open, setOpen] = useState(false);
  const { data, error } = useQuery(apiQuery('/sessions/{id}/mcp-servers', { id: sessionId }));
  if (!data || data.servers.length + data.warnings.length === 0) return null;

  const concern = concernOf(data);
  const label = countOf(data.servers.length, 'MCP server') + (concern ? `, ${concern}` : '');
  return (
    <>
      <button
        type="button"
        className={clsx(
          '-ml-2 flex h-full shrink-0 items-center gap-1.5 px-2 md:-ml-4 -outline-offset-2 hover:bg-hover',
          concern && 'text-warning',
        )}
        onClick={() => setOpen(true)}
      >
        {isStarting(data.servers) ? <Spinner /> : <Plug aria-hidden size={13} />}
        <span className="max-md:sr-only">{label}</span>
      </button>
      {open && (
        <Dialog
          title="MCP servers"
          description="They give the agent more tools. Each starts when it is first needed."
          onClose={() => setOpen(false)}
        >
          <div className="flex flex-col gap-3">
            <ErrorBanner error={error} />
            {data.warnings.length > 0 && <Banner tone="warning">{data.warnings.join('\n')}</Banner>}
            <ul className="divide-y overflow-hidden rounded-lg border empty:hidden">
              {data.servers.map((server) => (
                <SessionServer
                  key={server.name}
                  server={server}
                  sessionId={sessionId}
                  projectId={projectId}
                />
              ))}
            </ul>
          </div>
        </Dialog>
      )}
    </>
  );
}

function isStarting(servers: SessionMcp['servers']): boolean {
  return servers.some(({ state }) => state === 'starting');
}

function concernOf({ servers, warnings }: SessionMcp): string | undefined {
  for (const concerning of ['failed', 'untrusted']) {
    const { length } = servers.filter(({ state }) => state === concerning);
    if (length > 0) return `${length} ${concerning}`;
  }
  return warnings.length > 0 ? countOf(warnings.length, 'warning') : undefined;
}
