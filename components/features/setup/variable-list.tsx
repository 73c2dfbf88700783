import { useQuery } from '@tanstack/react-query';
import { Lock, Plus, Trash2, Variable as VariableIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery } from '@/components/platform/queries';
import { Button, IconButton } from '@/components/ui/button';
import { ConfirmDialog } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { Variable } from '@/lib/protocol/variables';
import { VariableDialog } from './variable-dialog';

export function VariableList({ projectId, maintains }: { projectId: string; maintains: boolean }): ReactNode {
  const query = useQuery({
    ...apiQuery('/projects/{id}/variables', { id: projectId }),
    select: ({ variables }) => variables,
  });
  const [dialog, setDialog] = useState<{ editing?: Variable; removing?: Variable }>();
  const { editing, removing } = dialog ?? {};
  const close = (): void => setDialog(undefined);

  async function save({ name, ...draft }: Variable & { value: string }): Promise<unknown> {
    // A secret that is replaced by mistake cannot be looked up again.
    if (!editing && query.data?.some((other) => other.name === name))
      throw new Error(`There is a variable named ${name} already.`);
    return api
      .put('/projects/{id}/variables/{name}', { id: projectId, name, body: draft })
      .then(() => query.refetch());
  }

  return (
    <Section
      title="Environment variables"
      description="For the set-up command, terminals and all that agents run."
      action={
        maintains && (
          <Button icon={Plus} onClick={() => setDialog({})}>
            Add variable
          </Button>
        )
      }
    >
      <Loaded query={query} what="variables">
        {(variables) =>
          variables.length === 0 ? (
            <EmptyState icon={VariableIcon} title="No variables">
              Secret ones are stored encrypted, and masked in transcripts.
            </EmptyState>
          ) : (
            <ul className="divide-y">
              {variables.map((variable) => (
                <li
                  key={variable.name}
                  aria-label={variable.name}
                  className="flex items-center gap-2 px-3 py-2"
                >
                  <Summary {...variable} />
                  {maintains && (
                    <>
                      <Button size="sm" onClick={() => setDialog({ editing: variable })}>
                        {variable.secret ? 'Replace' : 'Edit'}
                      </Button>
                      <IconButton
                        size="sm"
                        icon={Trash2}
                        label={`Remove ${variable.name}`}
                        onClick={() => setDialog({ removing: variable })}
                      />
                    </>
                  )}
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      {dialog && !removing && <VariableDialog before={editing} onSave={save} onClose={close} />}
      {removing && (
        <ConfirmDialog
          title={`Remove ${removing.name}?`}
          description={`Commands no longer get it.${removing.secret ? ' Where files still hold its value, that is no longer masked.' : ''}`}
          action="Remove"
          onConfirm={() =>
            api
              .delete('/projects/{id}/variables/{name}', { id: projectId, name: removing.name })
              .then(() => query.refetch())
          }
          onClose={close}
        />
      )}
    </Section>
  );
}

function Summary({ name, secret, value, fault }: Variable): ReactNode {
  return (
    <div className="grid min-w-0 flex-1 items-center gap-x-3 text-xs sm:grid-cols-[14rem_minmax(0,1fr)]">
      <code className="font-medium wrap-anywhere">{name}</code>
      {fault ? (
        <span className="text-danger wrap-anywhere">{fault}</span>
      ) : secret ? (
        <span className="flex items-center gap-1 text-muted">
          <Lock aria-hidden size={12} /> Secret
        </span>
      ) : (
        <code className="truncate text-muted">{value}</code>
      )}
    </div>
  );
}
