import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery, refresh } from '@/components/platform/queries';
import { TextField } from '@/components/ui/field';
import { SettingsForm, useFields } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { USUAL_PATTERN } from '@/lib/protocol/branches';
import type { Project } from '@/lib/protocol/projects';

export function BranchPattern({ project }: { project: Project }): ReactNode {
  const query = useQuery(apiQuery('/projects/{id}/branch-pattern', { id: project.id }));
  return (
    <Section title="Branch names" description="What a session’s branch is called, unless its owner names it.">
      <Loaded query={query} what="pattern">
        {({ pattern }) => <PatternForm project={project} pattern={pattern} />}
      </Loaded>
    </Section>
  );
}

function PatternForm({ project: { id, role }, pattern }: { project: Project; pattern: string }): ReactNode {
  const fields = useFields({ pattern });
  const save = async (body: { pattern: string }): Promise<void> => {
    await api.put('/projects/{id}/branch-pattern', { id, body });
    await refresh('/projects/{id}/branch-pattern');
  };
  return (
    <SettingsForm
      fields={fields}
      action="Save pattern"
      readOnly={role !== 'maintainer'}
      onSave={save}
      className="max-w-xl p-4"
    >
      <TextField
        label="Pattern"
        hint="It can have {id}, {user} and {date}, and {issue} and {title} where an issue starts the session."
        placeholder={USUAL_PATTERN}
        maxLength={100}
        disabled={role !== 'maintainer'}
        {...fields.bind('pattern')}
      />
    </SettingsForm>
  );
}
