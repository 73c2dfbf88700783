import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useCallback, useMemo, useState } from 'react';
import { useStore } from 'zustand';
import { Chat } from '@/components/chat/chat';
import { useOpenFiles } from '@/components/editor/use-open-files';
import { KnowledgeStatus } from '@/components/knowledge/knowledge-status';
import { Palette } from '@/components/palette/palette';
import { PortOffers } from '@/components/preview/port-offers';
import { showPreview } from '@/components/preview/preview-place';
import { type ShowPreview, ShowPreviewContext } from '@/components/preview/sandbox-links';
import { ArchivedBanner } from '@/components/sessions/archive';
import { OpenedSession, useOpenedSession } from '@/components/sessions/opened-session';
import { useSessionRights } from '@/components/sessions/session-rights';
import { SandboxBanner } from '@/components/shell/sandbox-banner';
import { useUser } from '@/components/state/account';
import { workspaceStorage } from '@/components/state/browser-storage';
import { projectQuery } from '@/components/state/projects';
import { workspaceFiles } from '@/components/state/workspace-files';
import { Fallible } from '@/components/ui/fallible';
import { EditorArea } from './editor-area';
import { Layout } from './layout';
import { Panes } from './panes';
import { Rail } from './rail';
import { SessionHeader } from './session-header';
import { StatusBar } from './status-bar';
import { useFreshTrust } from './use-fresh-trust';
import { useLinkedPage } from './use-linked-page';
import { ViewSlot } from './view-slot';
import { type Workspace, WorkspaceContext } from './workspace';

export function SessionPage({ id }: { id: string }): ReactNode {
  return (
    <OpenedSession id={id} what="session">
      <Ide sessionId={id} />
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
  useFreshTrust(projectId);

  const openFile: Workspace['openFile'] = useCallback(
    (path, options) => {
      layout.coverEditor();
      void editor.open(path, options);
    },
    [editor, layout],
  );
  const openFromChat = useCallback(
    (path: string, line?: number) => openFile(path, { preview: true, line }),
    [openFile],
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
        <Chat selected={editor.selection} onOpenFile={openFromChat} />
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
        <StatusBar>
          <KnowledgeStatus sessionId={sessionId} onOpenFile={openFromChat} />
          <PortOffers />
        </StatusBar>
      </div>
    </WorkspaceContext>
  );
}
