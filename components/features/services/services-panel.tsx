import { keepPreviousData, useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { CircleAlert, Database, Eraser, Play, RotateCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { FoldPanel } from '@/components/content/fold-panel';
import { Output } from '@/components/content/output-view';
import { api } from '@/components/platform/api';
import { apiQuery, refresh } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { IconButton } from '@/components/ui/button';
import { ConfirmDialog } from '@/components/ui/dialog';
import { Loaded } from '@/components/ui/loaded';
import { toastError } from '@/components/ui/toast';
import {
  inTrouble,
  isUp,
  type Service,
  type ServiceList,
  type ServicePhase,
  withoutOutput,
} from '@/lib/protocol/services';

const LOG_REFRESH_MS = 2000;
const WHOLE_SANDBOX =
  'On Kubernetes the whole sandbox starts again, which ends its commands, jobs and terminals.';

/** The phase that matters most comes first. */
const DOTS: Record<ServicePhase, string> = {
  failed: 'bg-danger',
  unhealthy: 'bg-danger',
  blocked: 'bg-warning',
  starting: 'animate-pulse bg-accent',
  stopped: 'bg-line-strong',
  healthy: 'bg-success',
  running: 'bg-success',
  completed: 'bg-line-strong',
};
const rankOf = ({ phase }: Service): number => Object.keys(DOTS).indexOf(phase);

/** The containers beside this session's sandbox. */
export function ServicesPanel(): ReactNode {
  const { sessionId } = useWorkspace();
  const sandboxPhase = useSession(({ state }) => state?.sandbox.phase);
  const { data: list } = useQuery({
    ...apiQuery('/sessions/{id}/services', { id: sessionId }, sandboxPhase),
    placeholderData: keepPreviousData,
  });
  const [first] = list?.services.toSorted((one, other) => rankOf(one) - rankOf(other)) ?? [];
  if (!list || !first) return null;

  const names = list.services.map(({ name }) => name).join(', ');
  return (
    <FoldPanel
      title="Services"
      icon={inTrouble(first) ? CircleAlert : Database}
      count={list.unavailable ? 'unavailable' : first.phase}
      gist={first.detail ? `${first.name}: ${withoutOutput(first.detail)}` : names}
      openAtFirst={false}
    >
      {list.unavailable && <p className="px-3.5 pb-1.5 text-xs text-muted">{list.unavailable}</p>}
      <ul className="max-h-[40vh] overflow-y-auto px-1.5 pb-1.5">
        {list.services.map((service) => (
          <ServiceRow key={service.name} service={service} list={list} />
        ))}
      </ul>
    </FoldPanel>
  );
}

function ServiceRow({ service, list }: { service: Service; list: ServiceList }): ReactNode {
  const { name, image, ports, phase, detail } = service;
  const id = useWorkspace().sessionId;
  const [open, setOpen] = useState(false);
  const [asking, setAsking] = useState<'restart' | 'reset'>();
  const act = (action: 'restart' | 'reset'): Promise<unknown> =>
    api
      .post(`/sessions/{id}/services/{name}/${action}`, { id, name })
      .finally(() => refresh('/sessions/{id}/services'));
  const restart = useMutation({ mutationFn: () => act('restart'), onError: toastError });
  const mayAct = useSessionRights()?.drive && !list.unavailable;
  const stopped = phase === 'stopped';

  return (
    <li aria-label={name}>
      <div className="flex items-center gap-1">
        <button
          type="button"
          aria-expanded={open}
          className="flex h-7 min-w-0 flex-1 items-center gap-2 rounded-md px-2 whitespace-nowrap -outline-offset-2 hover:bg-hover"
          onClick={() => setOpen(!open)}
        >
          <span aria-hidden className={clsx('size-2 shrink-0 rounded-full', DOTS[phase])} />
          <span className="max-w-1/2 shrink-0 truncate">{name}</span>
          <span className="truncate font-mono text-xs text-muted">
            {[...ports.map(({ published }) => `:${published}`), image].join(' ')}
          </span>
          <span className="ml-auto text-xs text-muted">{phase}</span>
        </button>
        {mayAct && (
          <>
            <IconButton
              label={`${stopped ? 'Start' : 'Restart'} ${name}`}
              icon={stopped ? Play : RotateCw}
              disabled={restart.isPending}
              onClick={() => (list.restartsSandbox && !stopped ? setAsking('restart') : restart.mutate())}
            />
            <IconButton label={`Reset ${name}`} icon={Eraser} onClick={() => setAsking('reset')} />
          </>
        )}
      </div>
      {detail && (
        <p
          className={clsx(
            'px-2 pl-6 text-xs wrap-anywhere',
            inTrouble(service) ? 'text-danger' : 'text-muted',
          )}
        >
          {withoutOutput(detail)}
        </p>
      )}
      {open && <ServiceLog id={id} service={service} />}
      {asking && (
        <ConfirmDialog
          title={`${asking === 'reset' ? 'Reset' : 'Restart'} ${name}?`}
          description={[
            asking === 'reset' &&
              'Its data in this session is deleted, with that of any service that shares a volume with it, and it starts anew.',
            list.restartsSandbox && WHOLE_SANDBOX,
          ]
            .filter(Boolean)
            .join(' ')}
          action={asking === 'reset' ? 'Delete its data' : 'Restart'}
          onConfirm={() => act(asking)}
          onClose={() => setAsking(undefined)}
        />
      )}
    </li>
  );
}

function ServiceLog({ id, service: { name, phase } }: { id: string; service: Service }): ReactNode {
  const query = useQuery({
    ...apiQuery('/sessions/{id}/services/{name}/log', { id, name }, phase),
    refetchInterval: isUp({ phase }) && LOG_REFRESH_MS,
    placeholderData: keepPreviousData,
  });
  return (
    <div className="mx-1.5 my-1 rounded-md border bg-canvas">
      <Loaded query={query} what="log">
        {({ log }) => <Output text={log.trimEnd() || 'No output.'} fromEnd />}
      </Loaded>
    </div>
  );
}
