import { useQuery } from '@tanstack/react-query';
import { Box } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { Link } from '@/components/platform/link';
import { apiQuery, refresh } from '@/components/platform/queries';
import { StatusLabel, titleOf } from '@/components/platform/session/session-status';
import { Button } from '@/components/ui/button';
import { Confirm } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { LoadedList } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { TimeAgo } from '@/components/ui/time-ago';
import type { ActiveSandboxEntry } from '@/lib/protocol/active-sandboxes';

export function SandboxesTab(): ReactNode {
  const query = useQuery(apiQuery('/sandboxes'));
  return (
    <Section
      title="Running sandboxes"
      description="A sandbox starts when its session needs it, and stops when idle."
    >
      <LoadedList
        query={query}
        what="sandboxes"
        empty={<EmptyState icon={Box} title="No sandbox is running" />}
      >
        {({ sandboxes }) =>
          sandboxes.map((sandbox) => (
            <SandboxRow key={sandbox.session.id + sandbox.scope} sandbox={sandbox} />
          ))
        }
      </LoadedList>
    </Section>
  );
}

function SandboxRow({ sandbox }: { sandbox: ActiveSandboxEntry }): ReactNode {
  const { session, project, owner, scope, state, since } = sandbox;
  const stop = (): Promise<unknown> =>
    api
      .post('/sessions/{id}/sandbox/stop', { id: session.id, query: { scope } })
      .then(() => refresh('/sandboxes'));
  return (
    <li className="flex items-center gap-3 px-3 py-2.5">
      <div className="min-w-0 flex-1">
        <p className="flex items-center gap-2">
          <Link href={`/sessions/${session.id}`} className="truncate font-medium hover:underline">
            {titleOf(session)}
          </Link>
          {scope === 'read-only' && (
            <span className="shrink-0 rounded border px-1.5 text-xs text-muted">Read-only</span>
          )}
        </p>
        <p className="text-xs text-muted wrap-anywhere">
          {owner.name} · {project.name} · {state.phase === 'running' ? 'started' : 'starting since'}{' '}
          <TimeAgo at={since} />
        </p>
      </div>
      <StatusLabel status={session.status} />
      <Confirm
        title={`Stop ${owner.name}'s sandbox?`}
        description="Its commands and background jobs end, and its files stay. An agent that is still working starts it again."
        action="Stop sandbox"
        onConfirm={stop}
      >
        <Button size="sm">Stop</Button>
      </Confirm>
    </li>
  );
}
