import { useMutation, useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { Banner } from '@/components/ui/banner';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { Part } from '@/components/ui/part';
import { SaveRow } from '@/components/ui/save-row';
import { Segmented } from '@/components/ui/segmented';
import { useEdits } from '@/components/ui/use-edits';
import { WritingBox } from '@/components/ui/writing-box';
import { DEFAULT_LIMITS, type ProjectSetup, type SetupChoices } from '@/lib/protocol/setup';
import { LimitFields, type TypedLimits } from './limit-fields';
import { setupQuery } from './queries';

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
};

function draftOf({ image, memoryMb, cpus, command = '' }: SetupChoices): Draft {
  const limits = { memoryMb: String(memoryMb ?? ''), cpus: String(cpus ?? '') };
  return { kind: 'default', name: '', dockerfile: STARTER, ...image, ...limits, command };
}

function choicesOf({ kind, name, dockerfile, memoryMb, cpus, command }: Draft): SetupChoices {
  return {
    image: kind === 'default' ? undefined : kind === 'name' ? { kind, name } : { kind, dockerfile },
    memoryMb: memoryMb ? Number(memoryMb) : undefined,
    cpus: cpus ? Number(cpus) : undefined,
    command: command.trim() ? command : undefined,
  };
}

type Props = { projectId: string; setup: ProjectSetup; maintains: boolean };

export function SetupForm({ projectId, setup, maintains }: Props): ReactNode {
  const queries = useQueryClient();
  const isAdmin = useUser().role === 'admin';
  const { choices, policy, inForce, takesImages } = setup;
  const { ceiling } = policy;
  const { edits, changed, edit, settle } = useEdits<Draft>();
  const draft = { ...draftOf(choices), ...edits };
  const save = useMutation({
    mutationFn: (sent: typeof edits) =>
      api.put('/projects/{id}/setup', { id: projectId, body: choicesOf({ ...draft, ...sent }) }),
    onSuccess(saved, sent) {
      queries.setQueryData(setupQuery(projectId).queryKey, saved);
      settle(sent);
    },
  });
  const submit = (): void => save.mutate(edits);
  const inherited = !choices.image && inForce.image?.kind === 'name' ? inForce.image.name : undefined;
  const usual = {
    memoryMb: Math.min(DEFAULT_LIMITS.memoryMb, ceiling.memoryMb),
    cpus: Math.min(DEFAULT_LIMITS.cpus, ceiling.cpus),
  };

  return (
    <fieldset disabled={!maintains} className="min-w-0 p-3">
      <Form onSubmit={submit}>
        <Part
          label="Set-up command"
          hint="bash runs it once in each workspace, without root. The agent’s commands wait for it."
        >
          <WritingBox
            label="Set-up command"
            className={CODE}
            spellCheck={false}
            placeholder={(!choices.command && inForce.command) || 'None. For example: npm ci'}
            value={draft.command}
            onValue={(command) => edit({ command })}
            onSubmit={submit}
          />
        </Part>
        {!takesImages && (
          <Banner>
            This server uses bubblewrap, which has no images and no limits. Those below take effect on Docker
            or Kubernetes.
          </Banner>
        )}
        <Part
          label="Image"
          hint={
            draft.kind === 'default' &&
            (inherited
              ? `${inherited}, from devcontainer.json.`
              : 'Berth’s own, with Node, Python, git and a C compiler.')
          }
        >
          <Segmented label="Image" options={KINDS} value={draft.kind} onValue={(kind) => edit({ kind })} />
        </Part>
        {draft.kind === 'name' && (
          <Field label="Image name" hint="It needs glibc, libstdc++, bash and git.">
            <Input required placeholder="golang:1.25" value={draft.name} onValue={(name) => edit({ name })} />
          </Field>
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
              value={draft.dockerfile}
              onValue={(dockerfile) => edit({ dockerfile })}
              onSubmit={submit}
            />
          </Part>
        )}
        <LimitFields
          typed={draft}
          onTyped={edit}
          usual={usual}
          hint={(limit) => `Admins allow up to ${ceiling[limit]}.`}
        />
        {maintains && <SaveRow changed={changed} save={save} />}
      </Form>
    </fieldset>
  );
}
