import { useQuery } from '@tanstack/react-query';
import {
  AppWindow,
  ChevronDown,
  ExternalLink,
  RotateCw,
  SquareDashedMousePointer,
  Unplug,
  X,
} from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { flushSync } from 'react-dom';
import { api } from '@/components/platform/api';
import { routeKey } from '@/components/platform/queries';
import { useSessionClient } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Button, IconButton } from '@/components/ui/button';
import { isComposing } from '@/components/ui/composing';
import { EmptyState, ErrorState } from '@/components/ui/empty-state';
import { Menu } from '@/components/ui/menu';
import { Loading } from '@/components/ui/spinner';
import { toastError } from '@/components/ui/toast';
import { useIsWide } from '@/components/ui/use-media';
import { ViewFrame } from '@/components/ui/view-frame';
import type { OpenPort, PointedElement, PreviewTicket } from '@/lib/protocol/previews';
import { describeElement } from '@/lib/text/pointed-element';
import { type PreviewPlace, rememberPlace, useOpenPorts, usePreviewPlace } from './preview-place';
import { ShownToggle } from './shown-toggle';
import { useWatcher } from './use-watcher';

/** All that a page can usually do, except steer Berth's own tab. */
const ALLOWED =
  'allow-scripts allow-same-origin allow-forms allow-modals allow-popups allow-downloads allow-pointer-lock';

/** The port that the preview opens with was chosen by nobody, so it is not shown to viewers. */
const ticketTo = (sessionId: string, { port, path, visit }: PreviewPlace): Promise<PreviewTicket> =>
  api.post('/sessions/{id}/previews', { id: sessionId, body: { port, path, show: visit > 0 } });

function openInTab(sessionId: string, place: PreviewPlace): void {
  ticketTo(sessionId, place).then(({ url }) => window.open(url, '_blank', 'noopener'), toastError);
}

const labelOf = ({ port, program }: OpenPort): string => (program ? `${port} · ${program}` : String(port));

export default function PreviewView(): ReactNode {
  const { sessionId, layout } = useWorkspace();
  const ports = useOpenPorts();
  const drives = useSessionRights()?.drive;
  // A frame loads again when its pane moves, and needs a new ticket for that.
  const wide = useIsWide();
  const [chosen, show] = usePreviewPlace();
  const place = chosen ?? (ports?.[0] && { port: ports[0].port, path: '/', visit: 0 });
  const listening = ports?.some(({ port }) => port === place?.port);
  const { outbox } = useSessionClient();
  const [pointing, setPointing] = useState(false);
  const choices = (ports ?? []).map((open) => ({
    label: labelOf(open),
    icon: AppWindow,
    onSelect: () => show(open.port),
  }));

  const close = (
    <IconButton size="sm" label="Close the preview" icon={X} onClick={() => layout.hide('beside')} />
  );
  if (!place || !ports) {
    return (
      <ViewFrame name="Preview" actions={close}>
        {ports ? (
          <EmptyState icon={AppWindow} title="No port is open">
            {drives
              ? 'Start a server in the terminal, or ask the agent to. It shows here as soon as it listens.'
              : 'You see a port here once someone who drives the session has shown it.'}
          </EmptyState>
        ) : (
          <Loading label="Looking for ports…" />
        )}
      </ViewFrame>
    );
  }

  const onPointed = (element: PointedElement | undefined): void => {
    // At once, so that a page which posts many gets one heard.
    flushSync(() => setPointing(false));
    if (!element) return;
    const { draft } = outbox.store.getState();
    // An open block in the draft would turn this one inside out.
    const closing = draft.split('```').length % 2 === 0 ? '\n```' : '';
    outbox.setDraft(
      `${draft.trim() && `${draft.trimEnd()}${closing}\n\n`}${describeElement(place.port, element)}\n`,
    );
    layout.bringToFront('chat');
  };

  return (
    <section aria-label="Preview" className="flex h-full flex-col bg-panel">
      <div className="flex h-9 shrink-0 items-center gap-0.5 border-b px-1.5">
        <Menu items={choices}>
          <Button variant="ghost" size="sm" aria-label={`Port ${place.port}`} disabled={choices.length === 0}>
            {place.port}
            <ChevronDown aria-hidden size={12} />
          </Button>
        </Menu>
        <input
          key={`${place.port} ${place.path}`}
          aria-label="Path"
          defaultValue={place.path}
          spellCheck={false}
          autoCapitalize="none"
          className="h-6 w-0 flex-1 rounded-md border bg-canvas px-2 text-xs -outline-offset-1"
          onKeyDown={({ key, nativeEvent, currentTarget: { value } }) =>
            key === 'Enter' &&
            !isComposing(nativeEvent) &&
            show(place.port, value.trim().replace(/^\/?/, '/'))
          }
        />
        {drives && listening && isSecureContext && (
          <IconButton
            size="sm"
            label="Point at an element for the chat"
            icon={SquareDashedMousePointer}
            variant={pointing ? 'primary' : 'ghost'}
            aria-pressed={pointing}
            onClick={() => setPointing(!pointing)}
            onKeyDown={({ key }) => key === 'Escape' && setPointing(false)}
          />
        )}
        <IconButton size="sm" label="Reload the preview" icon={RotateCw} onClick={() => show(place.port)} />
        <IconButton
          size="sm"
          label="Open in a new tab"
          icon={ExternalLink}
          onClick={() => openInTab(sessionId, place)}
        />
        <ShownToggle port={place.port} />
        {close}
      </div>
      {listening ? (
        <Visit
          key={`${place.port} ${place.visit} ${wide}`}
          place={place}
          onPointed={pointing ? onPointed : undefined}
        />
      ) : (
        <EmptyState
          icon={Unplug}
          title={
            drives ? `Nothing is listening on port ${place.port}` : `Port ${place.port} is closed or hidden`
          }
          action={choices.slice(0, 2).map(({ label, onSelect }) => (
            <Button key={label} onClick={onSelect}>
              Show {label}
            </Button>
          ))}
        >
          {drives
            ? 'The page shows as soon as a server answers HTTP there.'
            : 'The page shows while a server answers there, if someone who drives the session has shown it.'}
        </EmptyState>
      )}
    </section>
  );
}

type VisitProps = { place: PreviewPlace; onPointed?: (element: PointedElement | undefined) => void };

function Visit({ place, onPointed }: VisitProps): ReactNode {
  const workspace = useWorkspace();
  const { sessionId } = workspace;
  // A ticket works once, so no other frame may find it in the cache.
  const [frame] = useState(Math.random);
  const { data, error, refetch } = useQuery({
    queryKey: routeKey('/sessions/{id}/previews', { id: sessionId }, frame),
    queryFn: () => ticketTo(sessionId, place),
    staleTime: 'static',
    gcTime: 0,
  });
  useWatcher(data?.framable ? data.url : undefined, {
    onPath: (path) => path !== place.path && rememberPlace(workspace, { ...place, path }),
    onPointed,
  });
  if (error) return <ErrorState title="The preview could not be opened" error={error} onRetry={refetch} />;
  if (!data) return <Loading label="Opening…" />;
  if (!data.framable) {
    const action = <Button onClick={() => openInTab(sessionId, place)}>Open it</Button>;
    return (
      <EmptyState icon={ExternalLink} title="This preview needs a tab of its own" action={action}>
        Browsers show it inside this page only when Berth is served over HTTPS.
      </EmptyState>
    );
  }
  return (
    <iframe
      title={`Preview of port ${place.port}`}
      src={data.url}
      sandbox={ALLOWED}
      className="min-h-0 w-full flex-1 bg-[Canvas] scheme-light"
    />
  );
}
