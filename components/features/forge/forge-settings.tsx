import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery, refresh } from '@/components/platform/queries';
import { SelectField, TextField } from '@/components/ui/field';
import { SettingsForm, useFields } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { Project } from '@/lib/protocol/projects';
import { type ForgeKind, forgeKind, FORGES, type ForgeSettings } from '@/lib/protocol/forge';

const KINDS = [
  { value: '' as const, label: 'Detect from the git URL' },
  ...forgeKind.options.map((value) => ({
    value,
    label: value === 'gitea' ? 'Gitea or Forgejo' : FORGES[value].name,
  })),
];

const UNDETECTED =
  'The git URL’s host did not answer as GitHub, GitLab or Gitea does. If it is one, choose it.';

const TOKEN_HINTS = {
  own: 'A token is stored. It stays unless you give another or change the address.',
  git: 'The token of the git URL is used unless you give another.',
  none: 'Left empty, the git URL’s token is used.',
};

const RIGHTS: Record<ForgeKind, string> = {
  github:
    'It needs to write pull requests, issues, commit statuses and webhooks, and to read Actions and contents.',
  gitlab: 'It needs the api scope.',
  gitea: 'It needs the scopes write:repository, write:issue and read:user.',
};

export function ProjectForge({ project }: { project: Project }): ReactNode {
  const query = useQuery(apiQuery('/projects/{id}/forge', { id: project.id }));
  if (!project.gitUrl || project.gitUrl.startsWith('/')) return null;
  return (
    <Section title="Pull requests" description="Where sessions open pull requests or merge requests.">
      <Loaded query={query} what="settings">
        {(stored) => <ForgeForm id={project.id} stored={stored} maintains={project.role === 'maintainer'} />}
      </Loaded>
    </Section>
  );
}

type Draft = { kind: ForgeKind | ''; apiUrl: string; token: string };

type Props = { id: string; stored: ForgeSettings; maintains: boolean };

function ForgeForm({ id, stored, maintains }: Props): ReactNode {
  const fields = useFields<Draft>({ kind: stored.kind ?? '', apiUrl: stored.apiUrl ?? '', token: '' });
  const { values, bind } = fields;
  const save = async ({ kind, apiUrl, token }: Draft): Promise<void> => {
    if (kind)
      await api.put('/projects/{id}/forge', { id, body: { kind, apiUrl, token: token || undefined } });
    else await api.delete('/projects/{id}/forge', { id });
    await refresh('/projects/{id}/forge');
  };
  const chooseKind = (kind: Draft['kind']): void => {
    bind('kind').onValue(kind);
    bind('apiUrl').onValue('');
  };
  return (
    <SettingsForm
      fields={fields}
      action="Save host"
      readOnly={!maintains}
      onSave={save}
      className="max-w-xl p-4"
    >
      <SelectField
        label="Host"
        hint={stored.kind || values.kind ? undefined : UNDETECTED}
        options={KINDS}
        value={values.kind}
        disabled={!maintains}
        onValue={chooseKind}
      />
      {values.kind && (
        <TextField
          label="API address"
          hint="Leave it empty for the usual one on the repository’s host."
          type="url"
          disabled={!maintains}
          {...bind('apiUrl')}
        />
      )}
      {values.kind && maintains && (
        <TextField
          label="API token"
          hint={`${TOKEN_HINTS[stored.token]} ${RIGHTS[values.kind]}`}
          type="password"
          autoComplete="off"
          {...bind('token')}
        />
      )}
    </SettingsForm>
  );
}
