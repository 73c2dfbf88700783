import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { ModelField } from '@/components/features/models';
import { api } from '@/components/platform/api';
import { navigate } from '@/components/platform/link';
import { apiQuery } from '@/components/platform/queries';
import { ErrorBanner } from '@/components/ui/banner';
import { Checkbox } from '@/components/ui/checkbox';
import { Dialog } from '@/components/ui/dialog';
import { Field, Select } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import type { ModelChoice } from '@/lib/protocol/models';
import type { SessionPolicy } from '@/lib/protocol/permissions';
import type { Project } from '@/lib/protocol/projects';
import { StanceFields } from './stance-fields';

export function NewSessionDialog({ project, onClose }: { project: Project; onClose: () => void }): ReactNode {
  const branches = useQuery(apiQuery('/projects/{id}/branches', { id: project.id }));
  const [ref, setRef] = useState<string>();
  const [stance, setStance] = useState<Partial<SessionPolicy>>({});
  const [model, setModel] = useState<ModelChoice>();
  const [team, setTeam] = useState(false);
  const start = useMutation({
    mutationFn: () => api.post('/sessions', { body: { projectId: project.id, ...stance, ref, model, team } }),
    onSuccess: ({ id }) => navigate(`/sessions/${id}`),
  });
  const defaultBranch = branches.data?.defaultBranch ?? project.defaultBranch;
  const names = [...new Set([defaultBranch, ...(branches.data?.branches ?? [])])];

  return (
    <Dialog
      title={`New session in ${project.name}`}
      description="It gets a sandbox and a branch of its own, so the branch that you start from stays as it is."
      onClose={onClose}
    >
      <Form onSubmit={start.mutate}>
        <Field
          label="Branch"
          hint={branches.isPending ? 'Fetching the branches…' : 'The session starts from its latest commit.'}
        >
          <Select
            options={names.map((name) => ({ value: name, label: name }))}
            value={ref ?? defaultBranch}
            onValue={setRef}
          />
        </Field>
        <StanceFields project={project} value={stance} onValue={setStance} />
        <Checkbox
          label="Team"
          hint="The agent can share the work among teammates, each of which costs as much as it does. A team session cannot be rewound or forked."
          checked={team}
          onValue={setTeam}
        />
        <ModelField projectId={project.id} value={model} onValue={setModel} />
        <ErrorBanner error={branches.error} />
        <FormActions action="Start session" submission={start} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
