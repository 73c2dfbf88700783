import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { type BrowserStorage, forget, workspaceStorage } from '@/components/platform/browser-storage';
import { navigate } from '@/components/platform/link';
import { apiQuery, queries, routeKey } from '@/components/platform/queries';
import { titleOf } from '@/components/platform/session/session-status';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Dialog, DialogActions } from '@/components/ui/dialog';
import { countOf } from '@/components/ui/format';
import type { SessionSummary } from '@/lib/protocol/sessions';
import { useArchiving } from './archive';
import { namePaths, notArchived, useIgnoredPaths } from './ignored-paths';

type Props = { session: SessionSummary; onClose: () => void };

export function DeleteSessionDialog({ session, onClose }: Props): ReactNode {
  const user = useUser();
  const archive = useArchiving(session.id, 'archive');
  const unsaved = unsavedText(workspaceStorage(user.id, session.id));
  const remove = useMutation({
    async mutationFn() {
      await api.delete('/sessions/{id}', { id: session.id });
      forget(workspaceStorage(user.id, session.id));
      await queries.invalidateQueries({ queryKey: routeKey('/sessions'), refetchType: 'all' });
      if (location.pathname.startsWith(`/sessions/${session.id}`)) {
        navigate(`/projects/${session.projectId}`, { replace: true });
      }
    },
    onSuccess: onClose,
  });
  return (
    <Dialog
      title="Delete this session?"
      description={`“${titleOf(session)}” goes for good, with its conversation, its shared links, its sandbox and every change to its files. The audit log keeps the commands that ran.`}
      onClose={onClose}
    >
      <div className="flex flex-col gap-3">
        {session.archivedAt ? (
          <Banner tone="warning">Its archive goes too, with any work that was never pushed.</Banner>
        ) : (
          <>
            <UnpublishedWork sessionId={session.id} />
            <IgnoredFiles sessionId={session.id} />
          </>
        )}
        {unsaved.length > 0 && (
          <Banner tone="warning">This browser also holds {new Intl.ListFormat('en').format(unsaved)}.</Banner>
        )}
        <ErrorBanner error={remove.error ?? archive.error} />
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          {!session.archivedAt && (
            <Button
              disabled={remove.isPending}
              busy={archive.isPending}
              onClick={() => archive.mutate(undefined, { onSuccess: onClose })}
            >
              Archive instead
            </Button>
          )}
          <Button
            variant="danger"
            disabled={archive.isPending}
            busy={remove.isPending}
            onClick={() => remove.mutate()}
          >
            Delete session
          </Button>
        </DialogActions>
      </div>
    </Dialog>
  );
}

function UnpublishedWork({ sessionId }: { sessionId: string }): ReactNode {
  const { data, error } = useQuery({
    ...apiQuery('/sessions/{id}/publish', { id: sessionId }, 'before deleting'),
    gcTime: 0,
    retry: false,
  });
  if (error)
    return (
      <Banner tone="warning">
        It may have unpublished work, but that could not be checked. {error.message}
      </Banner>
    );
  if (!data) return <Banner busy>Looking for unpublished work…</Banner>;
  const { uncommitted, unpushed, setAside, inWorktrees } = data;
  const losses = [
    uncommitted > 0 && countOf(uncommitted, 'uncommitted file'),
    inWorktrees > 0 &&
      countOf(inWorktrees, 'uncommitted file in a worktree', 'uncommitted files in worktrees'),
    unpushed > 0 && countOf(unpushed, 'unpushed commit'),
    setAside > 0 &&
      countOf(setAside, 'stash or commit on another branch', 'stashes or commits on other branches'),
  ].filter((loss) => loss !== false);
  if (losses.length === 0) return <Banner>It has no unpublished work.</Banner>;
  return <Banner tone="warning">It has unpublished work: {new Intl.ListFormat('en').format(losses)}.</Banner>;
}

function IgnoredFiles({ sessionId }: { sessionId: string }): ReactNode {
  const ignored = useIgnoredPaths(sessionId);
  const names = ignored && namePaths(ignored.files, ignored.folders);
  return (
    <Banner tone={names ? 'warning' : 'info'}>
      {names && `Deleting also loses what git ignores: ${names}.\n`}
      {notArchived(ignored)}
    </Banner>
  );
}

/** By the keys that hold them. A teammate's have its id in front, and a window's its own behind. */
const KINDS: [key: RegExp, one: string, many?: string][] = [
  [/^draft:/, 'file with unsaved changes', 'files with unsaved changes'],
  [/^(?!draft:)(?:[^:]+:)?chat-(?:draft|unsent:)/, 'unsent message'],
  [/^(?:review-comment:|plan-note)/, 'unsent comment'],
  [/^plan-draft/, 'edit of the plan', 'edits of the plan'],
];

/** What a person typed in a session that only this browser has. */
function unsavedText(storage: BrowserStorage): string[] {
  const keys = [...new Set(storage.keys().map((key) => key.split('\0')[0] ?? ''))];
  return KINDS.flatMap(([pattern, one, many]) => {
    const count = keys.filter((key) => pattern.test(key)).length;
    return count > 0 ? [countOf(count, one, many)] : [];
  });
}
