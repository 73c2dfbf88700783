import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { projectModelsQuery, refreshModels } from '@/components/platform/models';
import { ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { withTick } from '@/components/ui/checkbox';
import { useFields } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { EndpointSummary, ProjectModels } from '@/lib/protocol/models';
import type { Project } from '@/lib/protocol/projects';

export function ProjectModelsTab({ project }: { project: Project }): ReactNode {
  const query = useQuery(projectModelsQuery(project.id));
  return (
    <Section title="Models" description="Where this project’s code and conversations may be sent.">
      <Loaded query={query} what="endpoints">
        {(models) => <AllowedEndpoints project={project} models={models} />}
      </Loaded>
    </Section>
  );
}

const row = 'flex items-center gap-3 px-3 py-2.5';
const box = 'size-4 shrink-0 accent-accent';

function AllowedEndpoints({ project, models }: { project: Project; models: ProjectModels }): ReactNode {
  const ticked = models.endpoints.filter((endpoint) => endpoint.allowed).map(({ id }) => id);
  const { values, changed, bind, settle } = useFields({ allowed: models.restricted ? ticked : null });
  const { value: allowed, onValue } = bind('allowed');
  const save = useMutation({
    mutationFn: (body: typeof values) =>
      api.put('/projects/{id}/models', { id: project.id, body }).then(refreshModels),
    onSuccess: (_answer, sent) => settle(sent),
  });
  const mayEdit = project.role === 'maintainer';
  const toggle = (id: string): void => {
    const ids = allowed ?? models.endpoints.map((endpoint) => endpoint.id);
    onValue(withTick(ids, id, !ids.includes(id)));
  };

  return (
    <fieldset aria-label="Allowed endpoints" disabled={!mayEdit} className="min-w-0 divide-y">
      <label className={`${row} font-medium`}>
        <input
          type="checkbox"
          className={box}
          checked={allowed === null}
          onChange={() => onValue(allowed === null ? ticked : null)}
        />
        Allow every endpoint, also those added later
      </label>
      {models.endpoints.map((endpoint) => (
        <label key={endpoint.id} className={row}>
          <input
            type="checkbox"
            className={box}
            checked={allowed?.includes(endpoint.id) ?? true}
            onChange={() => toggle(endpoint.id)}
          />
          <EndpointTitle
            endpoint={endpoint}
            isDefault={endpoint.allowed && endpoint.id === models.defaultId}
          />
        </label>
      ))}
      <div className="flex flex-col gap-2 bg-panel px-3 py-2.5">
        <ErrorBanner error={save.error} />
        <div className="flex items-center justify-between gap-3">
          <p className="text-xs text-muted">
            {!mayEdit
              ? 'A maintainer can change this.'
              : allowed?.length === 0
                ? 'Allow at least one endpoint.'
                : 'A session on an endpoint that you forbid stops until somebody chooses another model for it.'}
          </p>
          {mayEdit && (
            <Button
              variant="primary"
              busy={save.isPending}
              disabled={!changed || allowed?.length === 0}
              onClick={() => save.mutate({ allowed })}
            >
              Save
            </Button>
          )}
        </div>
      </div>
    </fieldset>
  );
}

const mark = 'ml-2 rounded px-1.5 py-0.5 text-xs font-normal whitespace-nowrap';

export function EndpointTitle({
  endpoint,
  isDefault,
  children,
}: {
  endpoint: EndpointSummary;
  isDefault: boolean;
  /** In place of its models' names. */
  children?: ReactNode;
}): ReactNode {
  return (
    <span className="block min-w-0 wrap-anywhere">
      <span className="block font-medium">
        {endpoint.name}
        {isDefault && <span className={`${mark} bg-accent-soft text-accent`}>Default</span>}
        {!endpoint.ready && <span className={`${mark} bg-warning-soft text-warning`}>Needs a key</span>}
      </span>
      <span className="block text-xs text-muted">
        {children ?? [...new Set([endpoint.model, endpoint.smallModel])].join(' · ')}
      </span>
    </span>
  );
}
