import { keepPreviousData, useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { AppWindow, CircleAlert, CirclePlay, CircleStop, Play, RotateCw } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { FoldPanel } from '@/components/content/fold-panel';
import { Output } from '@/components/content/output-view';
import { offerPreview, reloadPreview, showPreview } from '@/components/features/previews';
import { api } from '@/components/platform/api';
import { apiQuery } from '@/components/platform/queries';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { IconButton } from '@/components/ui/button';
import { ExactText } from '@/components/ui/exact-text';
import { Loaded } from '@/components/ui/loaded';
import { toastError } from '@/components/ui/toast';
import { isUnderWay, type StartState } from '@/lib/protocol/start';

const OUTPUT_REFRESH_MS = 1000;

/** The state that matters most comes first. */
const DOTS: Record<StartState['status'], string> = {
  failed: 'bg-danger',
  waiting: 'animate-pulse bg-line-strong',
  starting: 'animate-pulse bg-accent',
  running: 'bg-success',
  stopped: 'bg-line-strong',
  done: 'bg-success',
};
const rankOf = ({ status }: StartState): number => Object.keys(DOTS).indexOf(status);

/** The project's start commands in this session. */
export function StartPanel(): ReactNode {
  const { sessionId } = useWorkspace();
  const commands = useQuery(apiQuery('/sessions/{id}/start', { id: sessionId })).data?.commands;
  usePreviewOf(commands?.find(({ port }) => port));
  const [first] = commands?.toSorted((one, other) => rankOf(one) - rankOf(other)) ?? [];
  if (!commands || !first) return null;

  return (
    <FoldPanel
      title="App"
      icon={first.status === 'failed' ? CircleAlert : CirclePlay}
      count={first.status}
      gist={first.detail ? `${first.name}: ${first.detail}` : commands.map(({ name }) => name).join(', ')}
      openAtFirst={false}
    >
      <ul className="max-h-[50vh] overflow-y-auto px-1.5 pb-1.5">
        {commands.map((command) => (
          <StartRow key={command.name} start={command} />
        ))}
      </ul>
    </FoldPanel>
  );
}

/** Opens the app once it listens, and loads it anew after each restart. */
function usePreviewOf(app: StartState | undefined): void {
  const workspace = useWorkspace();
  const drives = useSessionRights()?.drive;
  const wasDown = useRef(false);
  const [port, running] = [app?.port, app?.status === 'running'];
  useEffect(() => {
    if (!port) return;
    if (running && wasDown.current) reloadPreview(workspace, port);
    if (running && drives) offerPreview(workspace, port);
    wasDown.current = !running;
  }, [workspace, drives, port, running]);
}

function StartRow({ start }: { start: StartState }): ReactNode {
  const { name, command, port, status, detail } = start;
  const workspace = useWorkspace();
  const id = workspace.sessionId;
  const [chosen, setOpen] = useState<boolean>();
  const act = useMutation({
    mutationFn: (action: 'restart' | 'stop') =>
      api.post(`/sessions/{id}/start/${action}`, { id, body: { name } }),
    onError: toastError,
  });
  const drives = useSessionRights()?.drive;
  const open = chosen ?? status === 'failed';
  const underWay = isUnderWay(start);
  return (
    <li aria-label={name}>
      <div className="flex items-center gap-1">
        <button
          type="button"
          aria-expanded={open}
          className="flex h-7 min-w-0 flex-1 items-center gap-2 rounded-md px-2 whitespace-nowrap -outline-offset-2 hover:bg-hover"
          onClick={() => setOpen(!open)}
        >
          <span aria-hidden className={clsx('size-2 shrink-0 rounded-full', DOTS[status])} />
          <span className="max-w-1/2 shrink-0 truncate">{name}</span>
          <span className="truncate font-mono text-xs text-muted">
            <ExactText text={command} />
          </span>
          <span className="ml-auto text-xs text-muted">{status}</span>
        </button>
        {drives && port && status === 'running' && (
          <IconButton
            label={`Show ${name} in Preview`}
            icon={AppWindow}
            onClick={() => showPreview(workspace, port)}
          />
        )}
        {drives && (
          <IconButton
            label={`${underWay ? 'Restart' : 'Start'} ${name}`}
            icon={underWay ? RotateCw : Play}
            disabled={act.isPending}
            onClick={() => act.mutate('restart')}
          />
        )}
        {drives && underWay && (
          <IconButton
            label={`Stop ${name}`}
            icon={CircleStop}
            disabled={act.isPending}
            onClick={() => act.mutate('stop')}
          />
        )}
      </div>
      {detail && (
        <p
          className={clsx(
            'px-2 pl-6 text-xs wrap-anywhere',
            status === 'failed' ? 'text-danger' : 'text-muted',
          )}
        >
          {detail}
        </p>
      )}
      {open && <StartOutput id={id} start={start} />}
    </li>
  );
}

function StartOutput({ id, start }: { id: string; start: StartState }): ReactNode {
  const query = useQuery({
    ...apiQuery('/sessions/{id}/start/output', { id, query: { name: start.name } }, start.status),
    refetchInterval: isUnderWay(start) && OUTPUT_REFRESH_MS,
    placeholderData: keepPreviousData,
  });
  return (
    <div className="mx-1.5 my-1 rounded-md border bg-canvas">
      <Loaded query={query} what="output">
        {({ output }) => <Output text={output.trim() || 'No output.'} fromEnd />}
      </Loaded>
    </div>
  );
}
