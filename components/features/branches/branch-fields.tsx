import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { apiQuery } from '@/components/platform/queries';
import { ErrorBanner } from '@/components/ui/banner';
import { SelectField, TextField } from '@/components/ui/field';
import { FORGES } from '@/lib/protocol/forge';
import type { Project } from '@/lib/protocol/projects';
import type { NewSession } from '@/lib/protocol/sessions';

export type BranchChoice = Pick<NewSession, 'ref' | 'branch' | 'pullRequest'>;

type Kind = 'new' | 'existing' | 'pull';
type Props = { project: Project; value: BranchChoice; onValue: (value: BranchChoice) => void };
type Branches = { names: string[]; defaultBranch: string; pending: boolean };

const optionsOf = (names: string[]): { value: string; label: string }[] =>
  names.map((name) => ({ value: name, label: name }));

/** Where a new session begins, and where it pushes to. */
export function BranchFields(props: Props): ReactNode {
  const { project, onValue } = props;
  const [kind, setKind] = useState<Kind>('new');
  const listed = useQuery(apiQuery('/projects/{id}/branches', { id: project.id }));
  const forge = useQuery(apiQuery('/projects/{id}/forge', { id: project.id })).data?.kind;
  const defaultBranch = listed.data?.defaultBranch ?? project.defaultBranch;
  const names = [...new Set([defaultBranch, ...(listed.data?.branches ?? [])])];
  const branches = { names, defaultBranch, pending: listed.isPending };
  const kinds: { value: Kind; label: string }[] = [{ value: 'new', label: 'A new branch' }];
  if (names.length > 1) kinds.push({ value: 'existing', label: 'An existing branch' });
  if (forge) kinds.push({ value: 'pull', label: `An open ${FORGES[forge].request}` });
  const choose = (next: Kind): void => {
    setKind(next);
    onValue({});
  };
  return (
    <>
      {kinds.length > 1 && <SelectField label="Work on" options={kinds} value={kind} onValue={choose} />}
      {kind === 'new' && <NewBranch {...props} branches={branches} />}
      {kind === 'existing' && <ExistingBranch {...props} branches={branches} />}
      {kind === 'pull' && forge && <OpenPull {...props} {...FORGES[forge]} />}
      <ErrorBanner error={listed.error} />
    </>
  );
}

function NewBranch({ project, value, onValue, branches }: Props & { branches: Branches }): ReactNode {
  const pattern = useQuery(apiQuery('/projects/{id}/branch-pattern', { id: project.id })).data?.pattern;
  const exists =
    value.branch !== branches.defaultBranch && branches.names.includes(value.branch?.trim() ?? '');
  return (
    <div className="grid gap-3 sm:grid-cols-2">
      <SelectField
        label="Start from"
        hint={branches.pending ? 'Fetching the branches…' : 'It stays as it is.'}
        options={optionsOf(branches.names)}
        value={value.ref ?? branches.defaultBranch}
        onValue={(ref) => onValue({ ...value, ref })}
      />
      <TextField
        label="Branch name"
        hint={exists ? 'It exists, and will be carried on.' : 'Optional.'}
        placeholder={pattern}
        autoComplete="off"
        value={value.branch ?? ''}
        onValue={(name) => onValue({ ...value, branch: name || undefined })}
      />
    </div>
  );
}

function ExistingBranch({ value, onValue, branches }: Props & { branches: Branches }): ReactNode {
  const { names, defaultBranch } = branches;
  return (
    <div className="grid gap-3 sm:grid-cols-2">
      <SelectField
        label="Branch"
        hint="The session pushes to it."
        required
        options={[
          { value: '', label: 'Choose one' },
          ...optionsOf(names.filter((name) => name !== defaultBranch)),
        ]}
        value={value.branch ?? ''}
        onValue={(branch) => onValue({ branch: branch || undefined })}
      />
      <SelectField
        label="Goes into"
        hint={`Automatic is its pull request’s base, else ${defaultBranch}.`}
        options={[
          { value: '', label: 'Automatic' },
          ...optionsOf(names.filter((name) => name !== value.branch)),
        ]}
        value={value.ref ?? ''}
        onValue={(ref) => onValue({ ...value, ref: ref || undefined })}
      />
    </div>
  );
}

function OpenPull({
  project,
  value,
  onValue,
  request,
  sign,
}: Props & { request: string; sign: string }): ReactNode {
  const query = useQuery(apiQuery('/projects/{id}/open-pulls', { id: project.id }));
  const pulls = query.data?.pulls ?? [];
  const chosen = pulls.find(({ number }) => number === value.pullRequest);
  const nothing = query.isPending ? 'Fetching…' : pulls.length > 0 ? 'Choose one' : 'None is open';
  return (
    <>
      <SelectField
        label={request.charAt(0).toUpperCase() + request.slice(1)}
        hint={
          chosen
            ? `The session pushes to ${chosen.branch}, which goes into ${chosen.base}.`
            : 'Those from forks are left out, since Berth cannot push there.'
        }
        required
        options={[
          { value: '', label: nothing },
          ...pulls.map(({ number, title }) => ({
            value: String(number),
            label: `${sign}${number} ${title}`,
          })),
        ]}
        value={String(value.pullRequest ?? '')}
        onValue={(number) => onValue({ pullRequest: Number(number) || undefined })}
      />
      <ErrorBanner error={query.error} />
    </>
  );
}
