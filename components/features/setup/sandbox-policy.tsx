import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery } from '@/components/platform/queries';
import { Field, Select } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { SaveRow } from '@/components/ui/save-row';
import { Section } from '@/components/ui/section';
import { useEdits } from '@/components/ui/use-edits';
import type { SandboxPolicy } from '@/lib/protocol/setup';
import { LimitFields, type TypedLimits } from './limit-fields';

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
  const queries = useQueryClient();
  const { edits, changed, edit, settle } = useEdits<TypedLimits & typeof terms>();
  const draft = { memoryMb: String(ceiling.memoryMb), cpus: String(ceiling.cpus), ...terms, ...edits };
  const save = useMutation({
    mutationFn(sent: typeof edits) {
      const { memoryMb, cpus, ...rest } = { ...draft, ...sent };
      const policy = { ...rest, ceiling: { memoryMb: Number(memoryMb), cpus: Number(cpus) } };
      return api.put('/installation/sandboxes', { body: policy });
    },
    onSuccess(policy, sent) {
      queries.setQueryData(settingsQuery.queryKey, policy);
      settle(sent);
    },
  });
  return (
    <div className="p-3">
      <Form onSubmit={() => save.mutate(edits)}>
        <LimitFields typed={draft} onTyped={edit} hint={() => 'The most for one sandbox or build.'} />
        <Field
          label="Who may write a Dockerfile"
          hint="It builds as root, outside the network rules. Whoever adds a project is its maintainer."
        >
          <Select
            options={WRITERS}
            value={draft.dockerfiles}
            onValue={(dockerfiles) => edit({ dockerfiles })}
          />
        </Field>
        <Field
          label="Network of a build"
          hint="For its RUN steps. The engine itself fetches what FROM and ADD name."
        >
          <Select
            options={NETWORKS}
            value={draft.buildNetwork}
            onValue={(buildNetwork) => edit({ buildNetwork })}
          />
        </Field>
        <SaveRow changed={changed} save={save} />
      </Form>
    </div>
  );
}
