import type { ModelChoice, ProjectModels } from '@/lib/protocol/models';

export interface ModelOption {
  value: string;
  name: string;
  label: string;
  choice: ModelChoice;
}

export function keyOf({ endpointId, size }: ModelChoice): string {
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
