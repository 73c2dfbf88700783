import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { refreshRules, TrustCard, trustQuery } from '@/components/features/rules';
import { api } from '@/components/platform/api';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { countOf } from '@/components/ui/format';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import { Loaded } from '@/components/ui/loaded';
import { mcpTrustName, parseMcpName, type SessionMcpServer } from '@/lib/protocol/mcp';

const STATES = {
  idle: { label: 'Not running', dot: 'bg-muted', action: 'Start' },
  starting: { label: 'Starting…', dot: 'animate-pulse bg-accent', action: 'Restart' },
  running: { label: 'Running', dot: 'bg-success', action: 'Restart' },
  failed: { label: 'Failed', dot: 'bg-danger', action: 'Try again' },
};

type Props = { server: SessionMcpServer; sessionId: string; projectId: string };

export function SessionServer({ server, sessionId, projectId }: Props): ReactNode {
  const { name, source, host, state, failure, outdated } = server;
  const queries = useQueryClient();
  const drives = useSessionRights()?.drive;
  const restart = useMutation({
    mutationFn: () => api.post('/sessions/{id}/mcp-servers/{name}/restart', { id: sessionId, name }),
    onSettled: () => refreshRules(queries),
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
