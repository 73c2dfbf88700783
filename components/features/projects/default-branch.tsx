import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { projectQuery } from '@/components/platform/projects';
import { apiQuery } from '@/components/platform/queries';
import { Field, Select } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { SaveRow } from '@/components/ui/save-row';
import { Section } from '@/components/ui/section';
import { useEdits } from '@/components/ui/use-edits';
import type { Project } from '@/lib/protocol/projects';

export function DefaultBranch({ project }: { project: Project }): ReactNode {
  const { id, defaultBranch, defaultBranchChosen } = project;
  const queries = useQueryClient();
  const maintains = project.role === 'maintainer';
  const listed = useQuery({
    ...apiQuery('/projects/{id}/branches', { id }),
    enabled: maintains,
  });
  const stored = defaultBranchChosen ? defaultBranch : '';
  const { edits, edit, settle } = useEdits<{ branch: string }>();
  const { branch = stored } = edits;
  const save = useMutation({
    mutationFn: (sent: string) => api.patch('/projects/{id}', { id, body: { defaultBranch: sent || null } }),
    onSuccess(saved, sent) {
      queries.setQueryData(projectQuery(id).queryKey, saved);
      settle({ branch: sent });
      return queries.invalidateQueries(apiQuery('/projects/{id}/branches', { id }));
    },
  });
  const names = new Set([defaultBranch, ...(listed.data?.branches ?? [])]);
  const options = [
    {
      value: '',
      label: defaultBranchChosen ? 'Automatic' : `Automatic (${listed.data?.defaultBranch ?? defaultBranch})`,
    },
    ...[...names].map((name) => ({ value: name, label: name })),
  ];
  return (
    <Section
      title="Default branch"
      description="New sessions start from it, and its rules and hooks count for all."
    >
      <div className="max-w-xl p-4">
        <Form onSubmit={() => save.mutate(branch)}>
          <Field label="Branch" hint="Automatic follows the remote’s default branch.">
            <Select
              options={options}
              value={branch}
              disabled={!maintains}
              onValue={(next) => edit({ branch: next })}
            />
          </Field>
          {maintains && <SaveRow action="Change branch" changed={branch !== stored} save={save} />}
        </Form>
      </div>
    </Section>
  );
}
