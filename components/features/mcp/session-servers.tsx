import { useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { Plug } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { refreshRules, TrustCard, trustQuery } from '@/components/features/rules';
import { api } from '@/components/platform/api';
import { apiQuery } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Dialog } from '@/components/ui/dialog';
import { countOf } from '@/components/ui/format';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import { Loaded } from '@/components/ui/loaded';
import { Spinner } from '@/components/ui/spinner';
import { mcpTrustName, parseMcpName, type SessionMcp, type SessionMcpServer } from '@/lib/protocol/mcp';

/** An item of the status bar, for sessions that have MCP servers. */
export function SessionServers(): ReactNode {
  const { sessionId } = useWorkspace();
  const projectId = useSession((view) => view.state?.projectId);
  const [open, setOpen] = useState(false);
  const { data, error } = useQuery(apiQuery('/sessions/{id}/mcp-servers', { id: sessionId }));
  if (!data || !projectId || data.servers.length + data.warnings.length === 0) return null;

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

const STATES = {
  idle: { label: 'Not running', dot: 'bg-muted', action: 'Start' },
  starting: { label: 'Starting…', dot: 'animate-pulse bg-accent', action: 'Restart' },
  running: { label: 'Running', dot: 'bg-success', action: 'Restart' },
  failed: { label: 'Failed', dot: 'bg-danger', action: 'Try again' },
};

type Props = { server: SessionMcpServer; sessionId: string; projectId: string };

function SessionServer({ server, sessionId, projectId }: Props): ReactNode {
  const { name, source, host, state, failure, outdated } = server;
  const drives = useSessionRights()?.drive;
  const restart = useMutation({
    mutationFn: () => api.post('/sessions/{id}/mcp-servers/{name}/restart', { id: sessionId, name }),
    onSettled: refreshRules,
  });
  if (state === 'untrusted') return <Untrusted name={name} projectId={projectId} />;
  const { label, dot, action } = STATES[state];

  return (
    <li aria-label={name} className="flex flex-col gap-2 p-3">
      <div className="flex items-start gap-3">
        <div className="min-w-0 flex-1 wrap-anywhere">
          <div className="flex flex-wrap items-center gap-x-2.5">
            <h3 className="font-medium">{name}</h3>
            <span className="flex items-center gap-1.5 text-xs text-muted">
              <span className={clsx('size-1.5 rounded-full', dot)} />
              {label}
            </span>
          </div>
          <p className="text-xs text-muted">
            From {source === 'admin' ? 'an admin' : '.mcp.json'} ·{' '}
            {host ? `Remote, at ${host}` : 'In the sandbox, where the agent can read its environment'}
          </p>
        </div>
        {drives && (
          <Button size="sm" busy={restart.isPending} onClick={() => restart.mutate()}>
            {action}
          </Button>
        )}
      </div>
      <ErrorBanner error={restart.error} />
      {failure && (
        <pre
          ref={keyboardScrollable}
          className="max-h-32 overflow-y-auto rounded-md bg-danger-soft px-2 py-1.5 text-xs whitespace-pre-wrap wrap-anywhere"
        >
          {failure}
        </pre>
      )}
      {outdated && <Banner>Its tools have changed. Restart it to give the agent the new ones.</Banner>}
      <Tools server={server} />
    </li>
  );
}

function Tools({ server: { tools, skipped } }: { server: SessionMcpServer }): ReactNode {
  if (tools.length + skipped.length === 0)
    return <p className="text-xs text-muted">No tools are known yet.</p>;
  return (
    <details className="text-xs">
      <summary className="w-fit cursor-pointer rounded-sm text-muted hover:text-ink">
        {countOf(tools.length, 'tool')}
        {skipped.length > 0 && `, ${skipped.length} left out`}
      </summary>
      <ul
        ref={keyboardScrollable}
        className="mt-1.5 flex max-h-64 flex-col gap-1.5 overflow-y-auto wrap-anywhere"
      >
        {skipped.map((text, index) => (
          <li key={index} className="text-warning">
            {text}
          </li>
        ))}
        {tools.map(({ name, description }) => (
          <li key={name}>
            <code title={name}>{parseMcpName(name)?.tool}</code>
            <p title={description} className="line-clamp-2 text-muted">
              {description}
            </p>
          </li>
        ))}
      </ul>
    </details>
  );
}

function Untrusted({ name, projectId }: { name: string; projectId: string }): ReactNode {
  const maintains = useSessionRights()?.maintain ?? false;
  const query = useQuery(trustQuery(projectId));
  return (
    <li aria-label={name}>
      <Loaded query={query} what="server’s settings">
        {(pieces) => {
          const piece = pieces.find((other) => other.name === mcpTrustName(name));
          return piece && <TrustCard projectId={projectId} piece={piece} maintains={maintains} />;
        }}
      </Loaded>
    </li>
  );
}
