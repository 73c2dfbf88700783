import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { Field, Input, Select } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { SaveRow } from '@/components/ui/save-row';
import { Section } from '@/components/ui/section';
import { useEdits } from '@/components/ui/use-edits';
import type { Project } from '@/lib/protocol/projects';
import {
  type ForgeKind,
  forgeKind,
  FORGES,
  type ForgeSettings,
  forgeSettings,
} from '@/lib/protocol/publishing';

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
  const path = `/projects/${project.id}/forge`;
  const query = useQuery({ queryKey: ['forge', path], queryFn: () => api.get(path, forgeSettings) });
  if (!project.gitUrl || project.gitUrl.startsWith('/')) return null;
  return (
    <Section title="Pull requests" description="Where sessions open pull requests or merge requests.">
      <Loaded query={query} what="settings">
        {(stored) => <ForgeForm path={path} stored={stored} maintains={project.role === 'maintainer'} />}
      </Loaded>
    </Section>
  );
}

type Draft = { kind: ForgeKind | ''; apiUrl: string; token: string };

function ForgeForm({
  path,
  stored,
  maintains,
}: {
  path: string;
  stored: ForgeSettings;
  maintains: boolean;
}): ReactNode {
  const queries = useQueryClient();
  const { edits, changed, edit, settle } = useEdits<Draft>();
  const draft: Draft = { kind: stored.kind ?? '', apiUrl: stored.apiUrl ?? '', token: '', ...edits };
  const { kind, apiUrl, token } = draft;
  const save = useMutation({
    mutationFn: (sent: Draft) =>
      sent.kind
        ? api.send('PUT', path, { ...sent, token: sent.token || undefined })
        : api.send('DELETE', path),
    async onSuccess(_answer, sent) {
      await queries.invalidateQueries({ queryKey: ['forge', path] });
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
