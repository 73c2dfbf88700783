import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { projectModelsQuery } from '@/components/platform/models';
import { Field, Select } from '@/components/ui/field';
import type { ModelChoice } from '@/lib/protocol/models';
import { keyOf, modelOptions } from './model-options';

type Props = { projectId: string; value: ModelChoice | undefined; onValue: (choice?: ModelChoice) => void };

/** A new session's model. With no value, the server gives it the project's default. */
export function ModelField({ projectId, value, onValue }: Props): ReactNode {
  const { data } = useQuery(projectModelsQuery(projectId));
  const options = data ? modelOptions(data) : [];
  if (!options[0]) return null;
  return (
    <Field label="Model">
      <Select
        options={options}
        value={keyOf(value ?? options[0].choice)}
        onValue={(key) => onValue(options.find((option) => option.value === key)?.choice)}
      />
    </Field>
  );
}
