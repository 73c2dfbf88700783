import { useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { Check, ChevronDown } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import { type ReactNode, useEffect } from 'react';
import { api } from '@/components/platform/api';
import { projectModelsQuery } from '@/components/platform/models';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { toastError } from '@/components/ui/toast';
import type { ModelChoice, SessionModel } from '@/lib/protocol/models';
import type { SessionSummary } from '@/lib/protocol/sessions';
import { keyOf, modelOptions } from './model-options';

export function ModelPicker({ session, model }: { session: SessionSummary; model: SessionModel }): ReactNode {
  const offered = useQuery(projectModelsQuery(session.projectId));
  const mayChoose = useSessionRights()?.drive;
  const choose = useMutation({
    mutationFn: (choice: ModelChoice) => api.put('/sessions/{id}/model', { id: session.id, body: choice }),
    onError: toastError,
  });
  const options = offered.data ? modelOptions(offered.data) : [];
  // `model` is kept fresh, and the list is not: an admin may have given the endpoint another model.
  const listed = options.find(({ value }) => value === keyOf(model));
  const outdated = listed !== undefined && listed.name !== model.name;
  const { refetch } = offered;
  useEffect(() => {
    if (outdated) void refetch();
  }, [outdated, model.name, refetch]);
  const label = listed && !outdated ? listed.label : model.name;
  const look = clsx('flex min-w-0 items-center gap-0.5 rounded-sm px-1', model.problem && 'text-danger');
  const name = <span className="truncate">{label}</span>;
  if (!mayChoose) return <p className={look}>{name}</p>;

  return (
    <DropdownMenu.Root modal={false} onOpenChange={(open) => open && void offered.refetch()}>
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
