import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useCallback, useMemo, useState } from 'react';
import { useStore } from 'zustand';
import { type ShowPreview, ShowPreviewContext } from '@/components/content/sandbox-links';
import { ArchivedBanner } from '@/components/features/archiving';
import { Chat } from '@/components/features/chat';
import { useOpenFiles } from '@/components/features/files';
import { showPreview } from '@/components/features/previews';
import { useLinkedPage } from '@/components/features/team';
import { FEATURES } from '@/components/pages/features';
import { MissingPage, PendingPage, SandboxBanner } from '@/components/pages/page';
import { useUser } from '@/components/platform/account';
import { workspaceStorage } from '@/components/platform/browser-storage';
import { FeaturesContext } from '@/components/platform/feature';
import { projectQuery } from '@/components/platform/projects';
import { SessionProvider, useSession } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { Layout } from '@/components/platform/workspace/layout';
import { type Workspace, WorkspaceContext } from '@/components/platform/workspace/workspace';
import { workspaceFiles } from '@/components/platform/workspace/workspace-files';
import { Fallible } from '@/components/ui/fallible';
import type { SessionState } from '@/lib/protocol/sessions';
import { Palette } from './palette/palette';
import { Panes } from './panes';
import { SessionHeader } from './session-header';
import { StatusBar } from './status-bar';
import { EditorArea, Rail, ViewSlot } from './views';

export function SessionPage({ id }: { id: string }): ReactNode {
  return (
    <OpenedSession id={id} what="session">
      <FeaturesContext value={FEATURES}>
        <Ide sessionId={id} />
      </FeaturesContext>
    </OpenedSession>
  );
}

function Ide({ sessionId }: { sessionId: string }): ReactNode {
  const projectId = useOpenedSession((state) => state.projectId);
  const user = useUser();
  const project = useQuery(projectQuery(projectId)).data;
  const readOnly = useSessionRights()?.drive === false;
  const archived = useOpenedSession((state) => Boolean(state.archivedAt));
  const [files] = useState(() => workspaceFiles(sessionId));
  const [storage] = useState(() => workspaceStorage(user.id, sessionId));
  const editor = useOpenFiles(files, storage);
  const [layout] = useState(() => new Layout(storage));
  const front = useStore(layout.store, (state) => state.front);
  const linkedPage = useLinkedPage(layout);

  const openFile: Workspace['openFile'] = useCallback(
    (path, options) => {
      layout.coverEditor();
      void editor.open(path, options);
    },
    [editor, layout],
  );

  const workspace = useMemo(
    () => ({ sessionId, files, storage, editor, layout, readOnly, openFile }),
    [sessionId, files, storage, editor, layout, readOnly, openFile],
  );
  const preview: ShowPreview = useCallback((port, path) => showPreview(workspace, port, path), [workspace]);

  const panes = {
    files: (
      <div className="flex h-full">
        <Rail>
          <Palette />
        </Rail>
        <ViewSlot place="side" />
      </div>
    ),
    editor: <EditorArea />,
    chat: (
      <Fallible what="chat">
        <Chat />
      </Fallible>
    ),
  };
  return (
    <WorkspaceContext value={workspace}>
      <div className="flex h-dvh flex-col overflow-hidden">
        <SessionHeader projectName={project?.name} />
        <SandboxBanner />
        {archived && <ArchivedBanner sessionId={sessionId} />}
        <main className="min-h-0 flex-1">
          {archived ? (
            (linkedPage ?? panes.chat)
          ) : (
            <ShowPreviewContext value={preview}>
              <Panes panes={panes} front={front} onFront={(pane) => layout.bringToFront(pane)} />
            </ShowPreviewContext>
          )}
        </main>
        <StatusBar />
      </div>
    </WorkspaceContext>
  );
}

type Props = { what: string; children: ReactNode };

/** Connects a page to its session, and stands in for the page until that has opened, or once it is gone. */
function OpenedSession({ id, ...page }: Props & { id: string }): ReactNode {
  return (
    <SessionProvider id={id}>
      <OnceOpen {...page} />
    </SessionProvider>
  );
}

function OnceOpen({ what, children }: Props): ReactNode {
  const open = useSession((view) => view.state !== undefined);
  const gone = useSession((view) => view.connection === 'gone');
  const problem = useSession((view) => view.problem);
  if (gone) return <MissingPage what={what} />;
  if (open) return children;
  const failure = problem ? { error: new Error(problem), refetch: () => location.reload() } : undefined;
  return <PendingPage what={what} query={failure} />;
}

/** As `useSession`, for what lies inside `OpenedSession` and so can count on the state. */
function useOpenedSession<T>(selector: (state: SessionState) => T): T {
  return useSession(({ state }) => {
    if (!state) throw new Error('The state is certain only inside <OpenedSession>');
    return selector(state);
  });
}
