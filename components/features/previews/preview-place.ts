import { useQuery } from '@tanstack/react-query';
import { z } from 'zod';
import { create } from 'zustand';
import { placeInSandbox, type ShowPreview } from '@/components/content/sandbox-links';
import { type ApiQuery, apiQuery } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { useWorkspace, type Workspace } from '@/components/platform/workspace/workspace';
import { newPreview, type OpenPort } from '@/lib/protocol/previews';

export const PREVIEW_VIEW = { id: 'preview', place: 'beside' } as const;

const LOOK_MS = 2000;

const storedPlace = newPreview.extend({ visit: z.number() });

/** A port and a path. `visit` changes whenever it is to be loaded anew, and is above 0 if a person chose the place. */
export type PreviewPlace = z.infer<typeof storedPlace>;

/** By session id. */
const usePlaces = create<Record<string, PreviewPlace>>(() => ({}));

export function rememberPlace({ sessionId, storage }: Workspace, place: PreviewPlace): void {
  usePlaces.setState({ [sessionId]: place });
  storage.write('preview', place);
}

function placeOf({ sessionId, storage }: Workspace): PreviewPlace | undefined {
  return usePlaces.getState()[sessionId] ?? storage.read('preview', storedPlace);
}

/** Opens a session's first preview unasked, so it takes no focus, covers no view and shows nothing to viewers. */
export function offerPreview(workspace: Workspace, port: number): void {
  if (placeOf(workspace)) return;
  rememberPlace(workspace, { port, path: '/', visit: 0 });
  workspace.layout.store.setState(({ shown }) => ({
    shown: { ...shown, beside: shown.beside ?? PREVIEW_VIEW.id },
  }));
}

/** Does nothing if the preview is at another port. */
export function reloadPreview(workspace: Workspace, port: number): void {
  const place = placeOf(workspace);
  if (place?.port === port)
    rememberPlace(workspace, { ...place, visit: place.visit > 0 ? Date.now() : -Date.now() });
}

/** Without a path, a port that is shown already is loaded again where it is. */
export function showPreview(workspace: Workspace, port: number, path?: string): void {
  const place = placeOf(workspace);
  rememberPlace(workspace, {
    port,
    path: path ?? (port === place?.port ? place.path : '/'),
    visit: Date.now(),
  });
  workspace.layout.show(PREVIEW_VIEW);
}

/** What the preview shows, and the function that shows something else. */
export function usePreviewPlace(): [PreviewPlace | undefined, ShowPreview] {
  const workspace = useWorkspace();
  const { sessionId, storage } = workspace;
  const place = usePlaces((places) => places[sessionId]) ?? storage.read('preview', storedPlace);
  return [place, (port, path) => showPreview(workspace, port, path)];
}

export function portsQuery(sessionId: string): ApiQuery<'/sessions/{id}/ports'> {
  return apiQuery('/sessions/{id}/ports', { id: sessionId });
}

/** The ports that are open in the sandbox; nothing until that is known. */
export function useOpenPorts(): OpenPort[] | undefined {
  const { sessionId } = useWorkspace();
  const running = useSession((view) => view.state?.sandbox.phase === 'running');
  const { data, isError } = useQuery({
    ...portsQuery(sessionId),
    enabled: running,
    refetchInterval: LOOK_MS,
  });
  return running ? (data?.ports ?? (isError ? [] : undefined)) : [];
}

/** Opens a link that a program printed. Its `localhost` is the sandbox, so such a link goes to the preview. */
export function useOpenLink(): (link: string) => void {
  const [, show] = usePreviewPlace();
  return (link) => {
    const place = placeInSandbox(link);
    if (place) show(place.port, place.path);
    else window.open(link, '_blank', 'noopener');
  };
}
