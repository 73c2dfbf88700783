import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { type BranchChoice, BranchFields } from '@/components/features/branches';
import { ModelField } from '@/components/features/models';
import { api } from '@/components/platform/api';
import { navigate } from '@/components/platform/link';
import { MODES } from '@/components/platform/modes';
import { apiQuery } from '@/components/platform/queries';
import { ErrorBanner } from '@/components/ui/banner';
import { Checkbox } from '@/components/ui/checkbox';
import { SelectField } from '@/components/ui/field';
import { FormDialog } from '@/components/ui/form';
import { countOf } from '@/components/ui/format';
import type { ModelChoice } from '@/lib/protocol/models';
import type { SessionPolicy } from '@/lib/protocol/permissions';
import type { Project } from '@/lib/protocol/projects';

export function NewSessionDialog({ project, onClose }: { project: Project; onClose: () => void }): ReactNode {
  const [where, setWhere] = useState<BranchChoice>({});
  const [stance, setStance] = useState<Partial<SessionPolicy>>({});
  const [model, setModel] = useState<ModelChoice>();
  const [team, setTeam] = useState(false);
  const body = { projectId: project.id, ...stance, ...where, model, team };

  return (
    <FormDialog
      title={`New session in ${project.name}`}
      description="It gets a sandbox of its own. Nothing reaches the repository until it is pushed."
      action="Start session"
      onSubmit={() => api.post('/sessions', { body })}
      onDone={({ id }) => navigate(`/sessions/${id}`)}
      onClose={onClose}
    >
      <BranchFields project={project} value={where} onValue={setWhere} />
      <StanceFields project={project} value={stance} onValue={setStance} />
      <Checkbox
        label="Team"
        hint="The agent can share the work among teammates, each of which costs as much as it does. A team session cannot be rewound or forked."
        checked={team}
        onValue={setTeam}
      />
      <ModelField projectId={project.id} value={model} onValue={setModel} />
    </FormDialog>
  );
}

type Props = {
  project: Project;
  value: Partial<SessionPolicy>;
  onValue: (stance: Partial<SessionPolicy>) => void;
};

/** A new session's mode and scope. What is left alone is left to the server. */
function StanceFields({ project, value, onValue }: Props): ReactNode {
  const query = useQuery(apiQuery('/projects/{id}/modes', { id: project.id }));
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
      <SelectField
        label={plansFirst ? 'Mode after approval' : 'Mode'}
        hint={mode ? MODES[mode].meaning + requirement : 'Fetching the modes…'}
        options={offered.map((option) => ({ value: option, label: MODES[option].label }))}
        value={mode ?? 'sandbox'}
        disabled={!mode}
        onValue={(chosen) => onValue({ ...value, mode: chosen })}
      />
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
