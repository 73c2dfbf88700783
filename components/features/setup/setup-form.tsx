import { type ReactNode, useId } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { refresh } from '@/components/platform/queries';
import { Banner } from '@/components/ui/banner';
import { Checkbox } from '@/components/ui/checkbox';
import { TextField } from '@/components/ui/field';
import { SettingsForm, useFields } from '@/components/ui/form';
import { Part } from '@/components/ui/part';
import { Segmented } from '@/components/ui/segmented';
import { WritingBox } from '@/components/ui/writing-box';
import { DEFAULT_LIMITS, type ProjectSetup, type SetupChoices } from '@/lib/protocol/setup';
import { LimitFields, type TypedLimits } from './limit-fields';
import {
  checkOf,
  type CheckRow,
  checkRow,
  CheckRows,
  serviceOf,
  type ServiceRow,
  serviceRow,
  ServiceRows,
  startOf,
  type StartRow,
  startRow,
  StartRows,
} from './setup-lists';

const KINDS = [
  { value: 'default', label: 'Default' },
  { value: 'name', label: 'Image' },
  { value: 'dockerfile', label: 'Dockerfile' },
] as const;

const STARTER = 'ARG BERTH_IMAGE\nFROM ${BERTH_IMAGE}\nUSER root\n';
const CODE = 'max-h-96 min-h-16 font-mono text-xs/5';

type Draft = TypedLimits & {
  kind: (typeof KINDS)[number]['value'];
  name: string;
  dockerfile: string;
  command: string;
  composeFile: string;
  services: ServiceRow[];
  start: StartRow[];
  checks: CheckRow[];
  requireProof: boolean;
};

function draftOf(choices: SetupChoices): Draft {
  const { image, memoryMb, cpus, command = '', composeFile = '', services = [], start = [] } = choices;
  const limits = { memoryMb: String(memoryMb ?? ''), cpus: String(cpus ?? '') };
  const lists = {
    services: services.map(serviceRow),
    start: start.map(startRow),
    checks: (choices.checks ?? []).map(checkRow),
  };
  return {
    kind: 'default',
    name: '',
    dockerfile: STARTER,
    ...image,
    ...limits,
    command,
    composeFile,
    ...lists,
    requireProof: choices.requireProof ?? false,
  };
}

function choicesOf(draft: Draft): SetupChoices {
  const { kind, name, dockerfile, memoryMb, cpus, command, composeFile, services, start, checks } = draft;
  return {
    image: kind === 'default' ? undefined : kind === 'name' ? { kind, name } : { kind, dockerfile },
    memoryMb: memoryMb ? Number(memoryMb) : undefined,
    cpus: cpus ? Number(cpus) : undefined,
    command: command.trim() ? command : undefined,
    composeFile: composeFile.trim() || undefined,
    services: services.length > 0 ? services.map(serviceOf) : undefined,
    start: start.length > 0 ? start.map(startOf) : undefined,
    checks: checks.length > 0 ? checks.map(checkOf) : undefined,
    requireProof: (checks.length > 0 && draft.requireProof) || undefined,
  };
}

/** As the form's Save button would. */
const submitForm = (): void => document.activeElement?.closest('form')?.requestSubmit();

type Props = { projectId: string; setup: ProjectSetup; maintains: boolean };

export function SetupForm({ projectId: id, setup, maintains }: Props): ReactNode {
  const isAdmin = useUser().role === 'admin';
  const suggestions = useId();
  const { choices, policy, inForce, takesImages, composeFiles } = setup;
  const { ceiling } = policy;
  const fields = useFields(draftOf(choices));
  const { values: draft, bind } = fields;
  const usual = {
    memoryMb: Math.min(DEFAULT_LIMITS.memoryMb, ceiling.memoryMb),
    cpus: Math.min(DEFAULT_LIMITS.cpus, ceiling.cpus),
  };
  const inheritedStart = choices.start?.length ? undefined : inForce.start;

  async function save(sent: Draft): Promise<void> {
    // A PUT replaces every choice, also any that this form does not show.
    await api.put('/projects/{id}/setup', { id, body: { ...choices, ...choicesOf(sent) } });
    await refresh('/projects/{id}/setup', '/projects/{id}/trust');
  }

  return (
    <fieldset disabled={!maintains} className="min-w-0">
      <SettingsForm fields={fields} readOnly={!maintains} onSave={save} className="p-3">
        <Part
          label="Set-up command"
          hint="bash runs it ahead of sessions, without root. They start from a copy of what it made."
        >
          <WritingBox
            label="Set-up command"
            className={CODE}
            spellCheck={false}
            placeholder={(!choices.command && inForce.command) || 'None. For example: npm ci'}
            onSubmit={submitForm}
            {...bind('command')}
          />
        </Part>
        <StartRows
          hint={
            inheritedStart
              ? `Unless you add one, devcontainer.json’s run: ${inheritedStart.map(({ command }) => command).join(', ')}`
              : 'They bring the app up with each sandbox, after set-up. Its port opens in Preview.'
          }
          {...bind('start')}
        />
        <CheckRows
          hint="The server runs them in order on each pushed commit, in a fresh sandbox with empty services and no start commands."
          {...bind('checks')}
        />
        {draft.checks.length > 0 && (
          <Checkbox
            label="Require a passing proof before a pull request leaves draft"
            checked={draft.requireProof}
            onValue={bind('requireProof').onValue}
          />
        )}
        {!takesImages && (
          <Banner>
            This server uses bubblewrap, which has no images and no limits. Services and the settings below
            need a container engine: Docker or Kubernetes. Here, a start command can run a database that the
            server has installed.
          </Banner>
        )}
        <TextField
          label="Compose file"
          hint={composeHint(setup)}
          list={suggestions}
          placeholder={
            composeFiles[0]
              ? `None. The repository has ${composeFiles[0]}`
              : 'None. For example: compose.yaml'
          }
          {...bind('composeFile')}
        />
        <datalist id={suggestions}>
          {composeFiles.map((path) => (
            <option key={path}>{path}</option>
          ))}
        </datalist>
        <ServiceRows
          hint="Each session gets its own, at localhost and by name. Everyone in the project can read their variables."
          {...bind('services')}
        />
        <Part label="Image" hint={draft.kind === 'default' && defaultImageHint(setup)}>
          <Segmented label="Image" options={KINDS} {...bind('kind')} />
        </Part>
        {draft.kind === 'name' && (
          <TextField
            label="Image name"
            hint="It needs glibc, libstdc++, bash and git."
            required
            placeholder="golang:1.25"
            {...bind('name')}
          />
        )}
        {draft.kind === 'dockerfile' && (
          <Part
            hint={
              policy.dockerfiles === 'admins' && !isAdmin
                ? 'Only an admin may write one on this server.'
                : 'It is built without the repository’s files or the variables below. BERTH_IMAGE is Berth’s own image.'
            }
          >
            <WritingBox
              label="Dockerfile"
              className={CODE}
              spellCheck={false}
              onSubmit={submitForm}
              {...bind('dockerfile')}
            />
          </Part>
        )}
        <LimitFields bind={bind} usual={usual} hint={(limit) => `Admins allow up to ${ceiling[limit]}.`} />
      </SettingsForm>
    </fieldset>
  );
}

function composeHint({ choices, inForce: { services = [] } }: ProjectSetup): string {
  const read = services.filter(({ source }) => source);
  if (read[0])
    return `${read[0].source} gives ${read.map(({ name, image }) => `${name} (${image})`).join(', ')}.`;
  return choices.composeFile
    ? 'It gives no service yet. The top of this page says why.'
    : 'A path in the repository. Its services run beside each sandbox, once a maintainer has trusted them.';
}

function defaultImageHint({ choices, inForce: { image } }: ProjectSetup): string {
  if (choices.image || !image) return 'Berth’s own, with Node, Python, git and a C compiler.';
  return image.kind === 'name'
    ? `${image.name}, from devcontainer.json.`
    : 'Built from the dev container’s Dockerfile.';
}
