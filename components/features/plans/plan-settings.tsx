import { useMutation, useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { projectQuery } from '@/components/platform/projects';
import { Banner } from '@/components/ui/banner';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { SaveRow } from '@/components/ui/save-row';
import { Section } from '@/components/ui/section';
import { useEdits } from '@/components/ui/use-edits';
import { MAX_PLAN_APPROVALS, type Project } from '@/lib/protocol/projects';

export function PlanSettings({ project }: { project: Project }): ReactNode {
  const queries = useQueryClient();
  const { edits, edit, settle } = useEdits<{ typed: string }>();
  const { typed = String(project.planApprovals) } = edits;
  const planApprovals = Number(typed);
  const save = useMutation({
    mutationFn: (sent: string) =>
      api.patch('/projects/{id}', { id: project.id, body: { planApprovals: Number(sent) } }),
    onSuccess(saved, sent) {
      queries.setQueryData(projectQuery(project.id).queryKey, saved);
      settle({ typed: sent });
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
        <Form onSubmit={() => save.mutate(typed)}>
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
              value={typed}
              onValue={(text) => edit({ typed: text })}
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
