import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { MODES } from '@/components/platform/modes';
import { apiQuery } from '@/components/platform/queries';
import { ErrorBanner } from '@/components/ui/banner';
import { Checkbox } from '@/components/ui/checkbox';
import { Field, Select } from '@/components/ui/field';
import { countOf } from '@/components/ui/format';
import type { SessionPolicy } from '@/lib/protocol/permissions';
import type { Project } from '@/lib/protocol/projects';

type Props = {
  project: Project;
  value: Partial<SessionPolicy>;
  onValue: (stance: Partial<SessionPolicy>) => void;
};

/** A new session's mode and scope. What is left alone is left to the server. */
export function StanceFields({ project, value, onValue }: Props): ReactNode {
  const query = useQuery({
    ...apiQuery('/projects/{id}/modes', { id: project.id }),
    staleTime: 0,
  });
  const plansFirst = project.planApprovals > 0;
  const offered = (query.data?.modes ?? [])
    .filter(({ mode, refusal }) => !refusal && !(plansFirst && mode === 'plan'))
    .map(({ mode }) => mode);
  const mode = offered.find((option) => option === (value.mode ?? query.data?.defaultMode)) ?? offered[0];
  const requirement = plansFirst
    ? ` The session starts in plan mode, and its plan needs ${countOf(project.planApprovals, 'approval')}.`
    : '';
  return (
    <>
      <Field
        label={plansFirst ? 'Mode after approval' : 'Mode'}
        hint={mode ? MODES[mode].meaning + requirement : 'Fetching the modes…'}
      >
        <Select
          options={offered.map((option) => ({ value: option, label: MODES[option].label }))}
          value={mode ?? 'sandbox'}
          disabled={!mode}
          onValue={(chosen) => onValue({ ...value, mode: chosen })}
        />
      </Field>
      <Checkbox
        label="Read-only"
        hint="The agent can read and run commands, but cannot change the workspace."
        checked={value.readOnly ?? false}
        onValue={(readOnly) => onValue({ ...value, readOnly })}
      />
      <Checkbox
        label="Offline"
        hint="No host can be reached, or asked for."
        checked={value.offline ?? false}
        onValue={(offline) => onValue({ ...value, offline })}
      />
      <ErrorBanner error={query.error} />
    </>
  );
}
