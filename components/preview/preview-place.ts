import { type UseQueryOptions, useQuery } from '@tanstack/react-query';
import { z } from 'zod';
import { create } from 'zustand';
import { api } from '@/components/state/api';
import { useSession } from '@/components/state/session';
import { useWorkspace } from '@/components/workspace/workspace';
import { newPreview, type OpenPort, sessionPorts } from '@/lib/protocol/previews';
import { PREVIEW_VIEW } from './view';

const LOOK_MS = 2000;
const IN_SANDBOX = ['localhost', '127.0.0.1', '0.0.0.0', '[::1]'];

const storedPlace = newPreview.extend({ visit: z.number() });

/** A port and a path. `visit` changes whenever it is to be loaded anew. */
export type PreviewPlace = z.infer<typeof storedPlace>;

/** By session id. */
const usePlaces = create<Record<string, PreviewPlace>>(() => ({}));

/** What the preview shows, and the function that shows something else. */
export function usePreviewPlace(): [PreviewPlace | undefined, (port: number, path?: string) => void] {
  const { sessionId, storage, layout } = useWorkspace();
  const place = usePlaces((places) => places[sessionId]) ?? storage.read('preview', storedPlace);
  const show = (port: number, path = port === place?.port ? place.path : '/'): void => {
    const next = { port, path, visit: Date.now() };
    usePlaces.setState({ [sessionId]: next });
    storage.write('preview', next);
    layout.show(PREVIEW_VIEW);
  };
  return [place, show];
}

export function portsQuery(sessionId: string): UseQueryOptions<z.infer<typeof sessionPorts>> {
  return {
    queryKey: ['sessions', sessionId, 'ports'],
    queryFn: () => api.get(`/sessions/${sessionId}/ports`, sessionPorts),
  };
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
    const url = URL.parse(link);
    if (url && IN_SANDBOX.includes(url.hostname))
      show(Number(url.port || 80), url.pathname + url.search + url.hash);
    else window.open(link, '_blank', 'noopener');
  };
}
