import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { Archive, ArchiveRestore, MessagesSquare, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { ArchiveDialog, DeleteSessionDialog, useArchiving } from '@/components/features/archiving';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { Link } from '@/components/platform/link';
import { projectsQuery } from '@/components/platform/projects';
import { routeKey } from '@/components/platform/queries';
import { mayManage } from '@/components/platform/session/session-rights';
import { StatusLabel, titleOf } from '@/components/platform/session/session-status';
import { Button, IconButton } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { Loaded } from '@/components/ui/loaded';
import { TimeAgo } from '@/components/ui/time-ago';
import type { SessionSummary } from '@/lib/protocol/sessions';

/** The sessions of one project, or of all of them, newest first. */
export function SessionList({ projectId }: { projectId?: string }): ReactNode {
  const projects = useQuery({ ...projectsQuery, enabled: !projectId }).data;
  const query = useInfiniteQuery({
    queryKey: routeKey('/sessions', { query: { projectId } }),
    queryFn: ({ pageParam }) => api.get('/sessions', { query: { projectId, ...pageParam } }),
    initialPageParam: {},
    getNextPageParam: ({ more, sessions }) =>
      more ? { before: sessions.at(-1)?.updatedAt, beforeId: sessions.at(-1)?.id } : undefined,
    select: ({ pages }) => pages.flatMap((page) => page.sessions),
  });
  const projectName = (session: SessionSummary): string | undefined =>
    projectId ? undefined : projects?.find(({ id }) => id === session.projectId)?.name;

  return (
    <Loaded query={query} what="sessions">
      {(sessions) =>
        sessions.length === 0 ? (
          <EmptyState icon={MessagesSquare} title="No sessions yet">
            A session gives you and the agent a branch, an editor and a sandbox to work in.
          </EmptyState>
        ) : (
          <ul className="divide-y">
            {sessions.map((session) => (
              <SessionRow key={session.id} session={session} projectName={projectName(session)} />
            ))}
            {query.hasNextPage && (
              <li className="p-1 text-center">
                <Button variant="ghost" busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
                  Show older sessions
                </Button>
              </li>
            )}
          </ul>
        )
      }
    </Loaded>
  );
}

function SessionRow({ session, projectName }: { session: SessionSummary; projectName?: string }): ReactNode {
  const user = useUser();
  const [dialog, setDialog] = useState<'archive' | 'delete'>();
  const restore = useArchiving(session.id, 'restore');
  const close = (): void => setDialog(undefined);
  const facts = [projectName, `from ${session.ref}`, session.owner.id !== user.id && session.owner.name];
  return (
    <li className="flex items-center hover:bg-panel">
      <Link
        href={`/sessions/${session.id}`}
        className="flex min-w-0 flex-1 items-center gap-3 rounded-lg px-3 py-2.5 -outline-offset-2"
      >
        <span className="min-w-0 flex-1">
          <span className="block truncate font-medium">{titleOf(session)}</span>
          <span className="block truncate text-xs text-muted">
            {facts.filter(Boolean).join(' · ')} · <TimeAgo at={session.updatedAt} />
          </span>
        </span>
        {session.archivedAt ? (
          <span className="text-xs text-muted">Archived</span>
        ) : (
          <StatusLabel status={session.status} />
        )}
      </Link>
      <span className="flex w-16 shrink-0 gap-1">
        {mayManage(user, session) && (
          <>
            <IconButton
              size="sm"
              label={session.archivedAt ? 'Restore session' : 'Archive session'}
              icon={session.archivedAt ? ArchiveRestore : Archive}
              disabled={restore.isPending}
              onClick={() => (session.archivedAt ? restore.mutate() : setDialog('archive'))}
            />
            <IconButton size="sm" label="Delete session" icon={Trash2} onClick={() => setDialog('delete')} />
          </>
        )}
      </span>
      {dialog === 'archive' && <ArchiveDialog session={session} onClose={close} />}
      {dialog === 'delete' && <DeleteSessionDialog session={session} onClose={close} />}
    </li>
  );
}
