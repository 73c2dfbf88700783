import { queryOptions, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { MODES } from '@/components/platform/modes';
import { changeProject } from '@/components/platform/projects';
import { apiQuery, refresh } from '@/components/platform/queries';
import { Banner } from '@/components/ui/banner';
import { Checkbox, withTick } from '@/components/ui/checkbox';
import { TextField } from '@/components/ui/field';
import { SettingsForm, useFields } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { ALWAYS_ALLOWED } from '@/lib/protocol/modes';
import { type Mode, mode } from '@/lib/protocol/permissions';
import { MAX_PLAN_APPROVALS, type Project } from '@/lib/protocol/projects';

export const allowedModesQuery = queryOptions({
  ...apiQuery('/modes'),
  select: ({ allowed }) => allowed,
});

export function ModesTab(): ReactNode {
  const query = useQuery(allowedModesQuery);
  return (
    <Section title="Allowed modes" description="The modes that sessions may use, in every project.">
      <Loaded query={query} what="modes">
        {(saved) => <ModesForm saved={saved} />}
      </Loaded>
    </Section>
  );
}

function ModesForm({ saved }: { saved: Mode[] }): ReactNode {
  // In the order of the boxes, so that ticking one again undoes the change.
  const inOrder = (modes: Mode[]): Mode[] => mode.options.filter((option) => modes.includes(option));
  const fields = useFields({ allowed: inOrder(saved) });
  const { value: allowed, onValue } = fields.bind('allowed');
  const dropped = saved.filter((option) => !allowed.includes(option));
  return (
    <SettingsForm
      fields={fields}
      onSave={(body) => api.put('/modes', { body }).then(() => refresh('/modes'))}
    >
      {mode.options.map((option) => (
        <Checkbox
          key={option}
          label={MODES[option].label}
          hint={`${MODES[option].meaning}${ALWAYS_ALLOWED.includes(option) ? ' Always allowed.' : ''}`}
          checked={allowed.includes(option)}
          disabled={ALWAYS_ALLOWED.includes(option)}
          onValue={(on) => onValue(inOrder(withTick(allowed, option, on)))}
        />
      ))}
      {dropped.length > 0 && (
        <Banner tone="warning">
          Sessions in {dropped.map((option) => MODES[option].label).join(' or ')} will move to the next
          stricter mode at once.
        </Banner>
      )}
    </SettingsForm>
  );
}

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
