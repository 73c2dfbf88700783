import { useMutation, type UseMutationResult, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { Check, ChevronDown } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import type { ReactNode } from 'react';
import { describeMeter } from '@/components/features/spending';
import { api } from '@/components/platform/api';
import { projectModelsQuery, useSessionMeters, useSessionModel } from '@/components/platform/models';
import { useSession } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { SelectField } from '@/components/ui/field';
import { formatCost, formatExactCost, formatTokens } from '@/components/ui/format';
import { toastError } from '@/components/ui/toast';
import { Tooltip } from '@/components/ui/tooltip';
import { totalTokens } from '@/lib/protocol/content';
import type { ModelChoice, ProjectModels, SessionModel } from '@/lib/protocol/models';
import type { SessionState, SessionSummary } from '@/lib/protocol/sessions';

interface ModelOption {
  value: string;
  name: string;
  label: string;
  choice: ModelChoice;
}

function keyOf({ endpointId, size }: ModelChoice): string {
  return `${endpointId} ${size}`;
}

/** What a session of the project can choose, the default first. Endpoints are named where there are several. */
export function modelOptions({ endpoints, defaultId }: ProjectModels): ModelOption[] {
  return endpoints
    .filter(({ id, allowed, ready }) => allowed && (ready || id === defaultId))
    .sort((a, b) => Number(b.id === defaultId) - Number(a.id === defaultId))
    .flatMap(({ id: endpointId, name, model, smallModel }) => {
      const option = (size: ModelChoice['size'], modelName: string): ModelOption => ({
        value: keyOf({ endpointId, size }),
        name: modelName,
        label: endpoints.length > 1 ? `${modelName} at ${name}` : modelName,
        choice: { endpointId, size },
      });
      return [option('main', model), ...(smallModel === model ? [] : [option('small', smallModel)])];
    });
}

export function useModelChoice(id: string): UseMutationResult<unknown, Error, ModelChoice> {
  return useMutation({
    mutationFn: (body) => api.put('/sessions/{id}/model', { id, body }),
    onError: (error) => toastError(error),
  });
}

function ModelPicker({ session, model }: { session: SessionSummary; model: SessionModel }): ReactNode {
  const offered = useQuery(projectModelsQuery(session.projectId));
  const mayChoose = useSessionRights()?.drive;
  const choose = useModelChoice(session.id);
  const options = offered.data ? modelOptions(offered.data) : [];
  const label = options.find(({ value }) => value === keyOf(model))?.label ?? model.name;
  const look = clsx('flex min-w-0 items-center gap-0.5 rounded-sm px-1', model.problem && 'text-danger');
  const name = <span className="truncate">{label}</span>;
  if (!mayChoose) return <p className={look}>{name}</p>;

  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger aria-label={`Model: ${label}`} className={clsx(look, 'hover:text-ink')}>
        {name}
        <ChevronDown aria-hidden size={12} className="shrink-0" />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          side="top"
          align="start"
          sideOffset={4}
          collisionPadding={8}
          className="z-50 max-h-80 max-w-[min(26rem,95vw)] animate-appear overflow-y-auto rounded-lg border bg-raised p-1 shadow-float outline-none"
        >
          <DropdownMenu.RadioGroup value={keyOf(model)}>
            {options.map((option) => (
              <DropdownMenu.RadioItem
                key={option.value}
                value={option.value}
                onSelect={() => choose.mutate(option.choice)}
                className="relative cursor-pointer truncate rounded py-1 pr-2 pl-7 outline-none data-highlighted:bg-hover"
              >
                <DropdownMenu.ItemIndicator className="absolute top-1.75 left-2 text-accent">
                  <Check aria-hidden size={14} />
                </DropdownMenu.ItemIndicator>
                {option.label}
              </DropdownMenu.RadioItem>
            ))}
          </DropdownMenu.RadioGroup>
          <DropdownMenu.Label className="px-2 py-1 text-xs text-muted">
            {offered.error?.message ??
              (options.length > 0
                ? 'The model that you choose gets the whole conversation.'
                : 'No endpoint is available. A maintainer can allow one in the project’s Models tab.')}
          </DropdownMenu.Label>
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

type Props = { projectId: string; value: ModelChoice | undefined; onValue: (choice?: ModelChoice) => void };

/** A new session's model. With no value, the server gives it the project's default. */
export function ModelField({ projectId, value, onValue }: Props): ReactNode {
  const { data } = useQuery(projectModelsQuery(projectId));
  const options = data ? modelOptions(data) : [];
  if (!options[0]) return null;
  return (
    <SelectField
      label="Model"
      options={options}
      value={keyOf(value ?? options[0].choice)}
      onValue={(key) => onValue(options.find((option) => option.value === key)?.choice)}
    />
  );
}

const NEARLY_FULL = 80;

export function UsageLine(): ReactNode {
  const model = useSessionModel();
  const state = useSession((view) => view.state);
  if (!state || !model) return null;
  return (
    <div className="flex min-w-0 justify-between gap-2 text-xs whitespace-nowrap text-muted">
      <ModelPicker session={state} model={model} />
      {totalTokens(state.usage) > 0 && <Figures state={state} limit={model.contextTokens} />}
    </div>
  );
}

/** A session whose endpoint was deleted has no limit to its context, and gives 0. */
function Figures({
  state: { usage, contextTokens },
  limit,
}: {
  state: SessionState;
  limit: number;
}): ReactNode {
  const meters = useSessionMeters();
  const share = Math.round((100 * contextTokens) / limit);
  const figures = [
    ['Input', usage.inputTokens.toLocaleString('en')],
    ['Read from the cache', usage.cacheReadTokens.toLocaleString('en')],
    ['Written to the cache', usage.cacheWriteTokens.toLocaleString('en')],
    ['Output', usage.outputTokens.toLocaleString('en')],
    ['Context', formatTokens(contextTokens) + (limit > 0 ? ` of ${formatTokens(limit)}` : '')],
    ['Cost', formatExactCost(usage)],
    ...meters.map((meter) => [meter.scope === 'month' ? 'Monthly cap' : 'Session cap', describeMeter(meter)]),
  ];
  const table = (
    <dl className="grid grid-cols-[auto_auto] gap-x-4 gap-y-0.5 py-0.5 tabular-nums">
      {figures.map(([label, value]) => (
        <div key={label} className="contents">
          <dt className="text-muted">{label}</dt>
          <dd className="text-right">{value}</dd>
        </div>
      ))}
    </dl>
  );
  return (
    <Tooltip content={table}>
      <button type="button" className="flex shrink-0 cursor-default! gap-3 rounded-sm px-1 tabular-nums">
        <span>{formatTokens(totalTokens(usage))} tokens</span>
        {limit > 0 && <span className={clsx(share >= NEARLY_FULL && 'text-warning')}>{share}% context</span>}
        <span>{formatCost(usage)}</span>
      </button>
    </Tooltip>
  );
}
