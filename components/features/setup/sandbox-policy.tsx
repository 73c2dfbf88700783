import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery, refresh } from '@/components/platform/queries';
import { Field, Select } from '@/components/ui/field';
import { SettingsForm, useFields } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { SandboxPolicy } from '@/lib/protocol/setup';
import { LimitFields } from './limit-fields';

const settingsQuery = apiQuery('/installation/sandboxes');

const WRITERS = [
  { value: 'admins', label: 'Admins only' },
  { value: 'maintainers', label: 'Maintainers too' },
] as const;

const NETWORKS = [
  { value: 'default', label: 'The engine’s default network' },
  { value: 'host', label: 'The network of the engine’s host' },
  { value: 'none', label: 'None' },
] as const;

export function SandboxPolicySettings(): ReactNode {
  const query = useQuery(settingsQuery);
  return (
    <Section title="Limits and images" description="What a project may choose. bubblewrap has neither.">
      <Loaded query={query} what="limits">
        {(saved) => <PolicyForm saved={saved} />}
      </Loaded>
    </Section>
  );
}

function PolicyForm({ saved: { ceiling, ...terms } }: { saved: SandboxPolicy }): ReactNode {
  const fields = useFields({ memoryMb: String(ceiling.memoryMb), cpus: String(ceiling.cpus), ...terms });
  async function save({ memoryMb, cpus, ...rest }: typeof fields.values): Promise<void> {
    const body = { ...rest, ceiling: { memoryMb: Number(memoryMb), cpus: Number(cpus) } };
    await api.put('/installation/sandboxes', { body });
    await refresh('/installation/sandboxes');
  }
  return (
    <SettingsForm className="p-3" fields={fields} onSave={save}>
      <LimitFields bind={fields.bind} hint={() => 'The most for one sandbox or build.'} />
      <Field
        label="Who may write a Dockerfile"
        hint="It builds as root, outside the network rules. Whoever adds a project is its maintainer."
      >
        <Select options={WRITERS} {...fields.bind('dockerfiles')} />
      </Field>
      <Field
        label="Network of a build"
        hint="For its RUN steps. The engine itself fetches what FROM and ADD name."
      >
        <Select options={NETWORKS} {...fields.bind('buildNetwork')} />
      </Field>
    </SettingsForm>
  );
}
