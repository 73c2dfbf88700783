import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery } from '@/components/platform/queries';
import { Field, Input, Select } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { SaveRow } from '@/components/ui/save-row';
import { Section } from '@/components/ui/section';
import { useEdits } from '@/components/ui/use-edits';
import type { Project } from '@/lib/protocol/projects';
import { type ForgeKind, forgeKind, FORGES, type ForgeSettings } from '@/lib/protocol/publishing';

const KINDS = [
  { value: '' as const, label: 'Not set' },
  ...forgeKind.options.map((value) => ({ value, label: FORGES[value].name })),
];

const TOKEN_HINTS = {
  own: 'A token is stored. It stays unless you give another or change the address.',
  git: 'The token of the git URL is used unless you give another.',
  none: 'It needs to write pull requests on GitHub, or the api scope on GitLab. Left empty, the git URL’s token is used.',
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

function ForgeForm({
  id,
  stored,
  maintains,
}: {
  id: string;
  stored: ForgeSettings;
  maintains: boolean;
}): ReactNode {
  const queries = useQueryClient();
  const { edits, changed, edit, settle } = useEdits<Draft>();
  const draft: Draft = { kind: stored.kind ?? '', apiUrl: stored.apiUrl ?? '', token: '', ...edits };
  const { kind, apiUrl, token } = draft;
  const save = useMutation({
    mutationFn: (sent: Draft): Promise<unknown> =>
      sent.kind
        ? api.put('/projects/{id}/forge', {
            id,
            body: { ...sent, kind: sent.kind, token: sent.token || undefined },
          })
        : api.delete('/projects/{id}/forge', { id }),
    async onSuccess(_answer, sent) {
      await queries.invalidateQueries(apiQuery('/projects/{id}/forge', { id }));
      settle(sent);
    },
  });
  return (
    <div className="max-w-xl p-4">
      <Form onSubmit={() => save.mutate(draft)}>
        <Field label="Host">
          <Select
            options={KINDS}
            value={kind}
            disabled={!maintains}
            onValue={(next) => edit({ kind: next, apiUrl: '' })}
          />
        </Field>
        {kind && (
          <Field label="API address" hint="Leave it empty for the usual one on the repository’s host.">
            <Input
              type="url"
              disabled={!maintains}
              value={apiUrl}
              onValue={(next) => edit({ apiUrl: next })}
            />
          </Field>
        )}
        {kind && maintains && (
          <Field label="API token" hint={TOKEN_HINTS[stored.token]}>
            <Input
              type="password"
              autoComplete="off"
              value={token}
              onValue={(next) => edit({ token: next })}
            />
          </Field>
        )}
        {maintains && <SaveRow action="Save host" changed={changed} save={save} />}
      </Form>
    </div>
  );
}
