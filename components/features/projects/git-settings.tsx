import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { changeProject } from '@/components/platform/projects';
import { apiQuery, refresh } from '@/components/platform/queries';
import { SelectField, TextField } from '@/components/ui/field';
import { SettingsForm, useFields } from '@/components/ui/form';
import { Section } from '@/components/ui/section';
import type { Project } from '@/lib/protocol/projects';

export function DefaultBranch({ project }: { project: Project }): ReactNode {
  const { id, defaultBranch, defaultBranchChosen } = project;
  const maintains = project.role === 'maintainer';
  const listed = useQuery({
    ...apiQuery('/projects/{id}/branches', { id }),
    enabled: maintains,
  });
  const fields = useFields({ branch: defaultBranchChosen ? defaultBranch : '' });
  const save = async ({ branch }: { branch: string }): Promise<void> => {
    await changeProject(id, { defaultBranch: branch || null });
    await refresh('/projects/{id}/branches');
  };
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
      <SettingsForm
        fields={fields}
        action="Change branch"
        readOnly={!maintains}
        onSave={save}
        className="max-w-xl p-4"
      >
        <SelectField
          label="Branch"
          hint="Automatic follows the remote’s default branch."
          options={options}
          disabled={!maintains}
          {...fields.bind('branch')}
        />
      </SettingsForm>
    </Section>
  );
}

/** For a token that has expired, or that may only read. */
export function ProjectToken({ project }: { project: Project }): ReactNode {
  const fields = useFields({ credential: '' });
  if (project.role !== 'maintainer' || !project.gitUrl?.startsWith('http')) return null;
  return (
    <Section
      title="Git access"
      description="The server fetches and pushes with one token, which it never shows."
    >
      <SettingsForm
        fields={fields}
        action="Replace token"
        onSave={(body) => api.put('/projects/{id}/credential', { id: project.id, body })}
        className="max-w-xl p-4"
      >
        <TextField
          label="New access token"
          hint="To push, it needs write access to the repository."
          type="password"
          autoComplete="off"
          required
          {...fields.bind('credential')}
        />
      </SettingsForm>
    </Section>
  );
}
