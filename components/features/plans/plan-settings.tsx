import type { ReactNode } from 'react';
import { changeProject } from '@/components/platform/projects';
import { Banner } from '@/components/ui/banner';
import { TextField } from '@/components/ui/field';
import { SettingsForm, useFields } from '@/components/ui/form';
import { Section } from '@/components/ui/section';
import { MAX_PLAN_APPROVALS, type Project } from '@/lib/protocol/projects';

export function PlanSettings({ project }: { project: Project }): ReactNode {
  const fields = useFields({ typed: String(project.planApprovals) });
  const planApprovals = Number(fields.values.typed);
  const maintains = project.role === 'maintainer';
  return (
    <Section
      title="Plan review"
      description="Whether an agent needs an approved plan before it changes anything."
    >
      <SettingsForm
        fields={fields}
        readOnly={!maintains}
        onSave={() => changeProject(project.id, { planApprovals })}
      >
        <TextField
          label="Required approvals"
          hint="Above 0, sessions start in plan mode and stay there until this many people approve. The session’s owner and the plan’s editors do not count."
          type="number"
          required
          min={0}
          max={MAX_PLAN_APPROVALS}
          className="max-w-24"
          disabled={!maintains}
          {...fields.bind('typed')}
        />
        {planApprovals > project.planApprovals && (
          <Banner tone="warning">
            Sessions whose plan has fewer approvals will move to plan mode at once.
          </Banner>
        )}
        {!maintains && <p className="text-muted">Only a maintainer can change this.</p>}
      </SettingsForm>
    </Section>
  );
}
