import { useMutation } from '@tanstack/react-query';
import { Archive, Copy, Ellipsis, GitBranch, Pencil, ScrollText, Share2, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { ArchiveDialog, DeleteSessionDialog } from '@/components/features/archiving';
import { DRAFT_TITLES, DraftDialog } from '@/components/features/chores';
import { Presence, SharingDialog } from '@/components/features/members';
import { PullRequestBadge } from '@/components/features/pull-requests';
import { SessionRules } from '@/components/features/rules';
import { exportItems, unredactedExportItems } from '@/components/features/sharing';
import { Crumb, PageTitle, TopBar } from '@/components/pages/top-bar';
import { api } from '@/components/platform/api';
import { useCommands } from '@/components/platform/commands';
import { navigate } from '@/components/platform/link';
import { useSession } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { titleOf } from '@/components/platform/session/session-status';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { IconButton } from '@/components/ui/button';
import { copyText } from '@/components/ui/copy-button';
import { InlineInput } from '@/components/ui/inline-input';
import { Menu, type MenuItem } from '@/components/ui/menu';
import { toastError } from '@/components/ui/toast';
import { Tooltip } from '@/components/ui/tooltip';
import { type DraftKind, draftKind } from '@/lib/protocol/chores';

export function SessionHeader({ projectName }: { projectName: string | undefined }): ReactNode {
  const rights = useSessionRights();
  const manages = rights?.manage === true;
  const [draft, setDraft] = useState<DraftKind>();
  const session = useSession((view) => view.state);
  const [mode, setMode] = useState<'renaming' | 'sharing' | 'archiving' | 'deleting'>();
  const { sessionId } = useWorkspace();
  const rename = useMutation({
    mutationFn: (title: string) => api.patch('/sessions/{id}', { id: sessionId, body: { title } }),
    onError: toastError,
  });
  if (!session) return null;

  const title = rename.isPending ? rename.variables : titleOf(session);
  const copy: MenuItem = {
    label: 'Copy branch name',
    icon: Copy,
    onSelect: () => void copyText(session.branch),
  };
  const drafting = draftKind.options.map(
    (kind): MenuItem => ({ label: DRAFT_TITLES[kind], icon: ScrollText, onSelect: () => setDraft(kind) }),
  );
  const managing: MenuItem[] = [
    { label: 'Share transcript', icon: Share2, onSelect: () => navigate(`/sessions/${session.id}/share`) },
    { label: 'Rename session', icon: Pencil, onSelect: () => setMode('renaming') },
    ...(session.archivedAt
      ? []
      : [{ label: 'Archive session', icon: Archive, onSelect: () => setMode('archiving') }]),
    { label: 'Delete session', icon: Trash2, danger: true, onSelect: () => setMode('deleting') },
  ];
  const renamed = (next: string | null): void => {
    setMode(undefined);
    if (next) rename.mutate(next);
  };

  const crumbs = (
    <>
      <Crumb href={`/projects/${session.projectId}`} className="flex max-w-[30%] shrink-0 max-sm:hidden">
        {projectName ?? 'Project'}
      </Crumb>
      <Crumb>
        {mode === 'renaming' ? (
          <InlineInput
            label="Session title"
            initial={session.title ?? ''}
            maxLength={200}
            className="w-96"
            onDone={renamed}
          />
        ) : (
          <h1 className="-ml-1 flex min-w-0 font-medium">
            <button
              type="button"
              disabled={!manages}
              title={manages ? 'Rename' : undefined}
              className="truncate rounded px-1 py-0.5 enabled:hover:bg-hover"
              onClick={() => setMode('renaming')}
            >
              {title}
            </button>
          </h1>
        )}
      </Crumb>
    </>
  );
  const actions = (
    <>
      <Tooltip content={`This session's branch, started from ${session.ref}`}>
        <span className="mx-1 flex max-w-64 items-center gap-1 text-xs text-muted max-md:hidden">
          <GitBranch aria-hidden size={13} className="shrink-0" />
          <span className="truncate">{session.branch}</span>
        </span>
      </Tooltip>
      <PullRequestBadge />
      <Presence onOpen={() => setMode('sharing')} />
      <SessionRules sessionId={session.id} projectId={session.projectId} />
      <SessionActions
        items={[
          copy,
          ...exportItems(session.id),
          ...(manages ? unredactedExportItems(session.id) : []),
          ...(rights?.drive ? drafting : []),
          ...(manages ? managing : []),
        ]}
      />
    </>
  );
  return (
    <>
      <PageTitle title={title} />
      <TopBar crumbs={crumbs} actions={actions} />
      {draft && <DraftDialog sessionId={session.id} kind={draft} onClose={() => setDraft(undefined)} />}
      {mode === 'sharing' && <SharingDialog session={session} onClose={() => setMode(undefined)} />}
      {mode === 'archiving' && <ArchiveDialog session={session} onClose={() => setMode(undefined)} />}
      {mode === 'deleting' && <DeleteSessionDialog session={session} onClose={() => setMode(undefined)} />}
    </>
  );
}

/** In a menu, and in the palette. */
function SessionActions({ items }: { items: MenuItem[] }): ReactNode {
  useCommands(() => items);
  return (
    <Menu items={items}>
      <IconButton label="Session actions" icon={Ellipsis} />
    </Menu>
  );
}
