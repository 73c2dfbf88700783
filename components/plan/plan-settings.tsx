import { useMutation, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Section } from '@/components/shell/page';
import { api } from '@/components/state/api';
import { projectQuery } from '@/components/state/projects';
import { Banner } from '@/components/ui/banner';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { SaveRow } from '@/components/ui/save-row';
import { MAX_PLAN_APPROVALS, type Project, project as projectSchema } from '@/lib/protocol/projects';

export function PlanSettings({ project }: { project: Project }): ReactNode {
  const queries = useQueryClient();
  const [typed, setTyped] = useState<string>();
  const planApprovals = Number(typed ?? project.planApprovals);
  const save = useMutation({
    mutationFn: () => api.exchange('PATCH', `/projects/${project.id}`, { planApprovals }, projectSchema),
    onSuccess(saved) {
      queries.setQueryData(projectQuery(project.id).queryKey, saved);
      setTyped(undefined);
    },
  });
  const maintains = project.role === 'maintainer';
  const changed = planApprovals !== project.planApprovals;
  return (
    <Section
      title="Plan review"
      description="Whether an agent needs an approved plan before it changes anything."
    >
      <div className="p-4">
        <Form onSubmit={save.mutate}>
          <Field
            label="Required approvals"
            hint="Above 0, sessions start in plan mode and stay there until this many people approve. The session’s owner and the plan’s editors do not count."
          >
            <Input
              type="number"
              required
              min={0}
              max={MAX_PLAN_APPROVALS}
              className="max-w-24"
              disabled={!maintains}
              value={typed ?? project.planApprovals}
              onValue={setTyped}
            />
          </Field>
          {planApprovals > project.planApprovals && (
            <Banner tone="warning">
              Sessions whose plan has fewer approvals will move to plan mode at once.
            </Banner>
          )}
          {maintains ? (
            <SaveRow changed={changed} save={save} />
          ) : (
            <p className="text-muted">Only a maintainer can change this.</p>
          )}
        </Form>
      </div>
    </Section>
  );
}
