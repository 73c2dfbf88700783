import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { projectsQuery } from '@/components/platform/projects';
import { Banner } from '@/components/ui/banner';
import { Checkbox } from '@/components/ui/checkbox';
import { Dialog } from '@/components/ui/dialog';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import { Loaded } from '@/components/ui/loaded';
import { Part } from '@/components/ui/part';
import { Segmented } from '@/components/ui/segmented';
import { WritingBox } from '@/components/ui/writing-box';
import type { McpServer } from '@/lib/protocol/mcp';
import { SecretFields } from './secret-fields';
import { bodyOf, draftOf, type ServerDraft } from './server-draft';
import { FOR_NO_PROJECT } from './wording';

const TYPES = [
  { value: 'http', label: 'HTTP' },
  { value: 'sse', label: 'SSE' },
  { value: 'stdio', label: 'In the sandbox' },
] as const;

type Props = { server?: McpServer; onSaved: () => Promise<unknown>; onClose: () => void };

/** Without a server, it adds one. */
export function ServerDialog({ server, onSaved, onClose }: Props): ReactNode {
  const [draft, setDraft] = useState(() => draftOf(server));
  const edit = (change: Partial<ServerDraft>): void => setDraft({ ...draft, ...change });
  const save = useMutation({
    mutationFn: async () => {
      if (server) await api.put('/mcp-servers/{id}', { id: server.id, body: bodyOf(draft) });
      else await api.post('/mcp-servers', { body: bodyOf(draft) });
      await onSaved();
    },
    onSuccess: onClose,
  });
  const local = draft.type === 'stdio';

  return (
    <Dialog
      title={server ? `Edit ${server.name}` : 'Add an MCP server'}
      description="Running sessions get the change at their next step."
      onClose={onClose}
    >
      <Form onSubmit={save.mutate}>
        <Field label="Name" hint={`Rules name its tools as mcp__${draft.name.trim() || 'name'}.`}>
          <Input required maxLength={40} value={draft.name} onValue={(name) => edit({ name })} />
        </Field>
        <Segmented label="Transport" value={draft.type} options={TYPES} onValue={(type) => edit({ type })} />
        {local ? (
          <>
            <Field label="Program">
              <Input
                required
                placeholder="npx"
                value={draft.command}
                onValue={(command) => edit({ command })}
              />
            </Field>
            <Part label="Arguments, one a line">
              <WritingBox
                label="Arguments, one a line"
                className="min-h-14 font-mono text-xs/5"
                value={draft.args}
                onValue={(args) => edit({ args })}
              />
            </Part>
          </>
        ) : (
          <Field label="URL" hint="A host on your own network must also be named in the Network tab.">
            <Input type="url" required value={draft.url} onValue={(url) => edit({ url })} />
          </Field>
        )}
        <SecretFields local={local} secrets={draft.secrets} onSecrets={(secrets) => edit({ secrets })} />
        <Field label="Timeout of a call, in seconds">
          <Input
            type="number"
            min={0.1}
            max={3600}
            step="any"
            placeholder="120"
            value={draft.seconds}
            onValue={(seconds) => edit({ seconds })}
          />
        </Field>
        <Checkbox
          label="All projects"
          hint="Also those that members add later."
          checked={draft.projectIds === null}
          onValue={(all) => edit({ projectIds: all ? null : [] })}
        />
        {draft.projectIds && (
          <Projects chosen={draft.projectIds} onChosen={(projectIds) => edit({ projectIds })} />
        )}
        {draft.projectIds?.length === 0 && <Banner tone="warning">{FOR_NO_PROJECT}</Banner>}
        <FormActions action="Save" submission={save} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}

function Projects({ chosen, onChosen }: { chosen: string[]; onChosen: (ids: string[]) => void }): ReactNode {
  const query = useQuery(projectsQuery);
  return (
    <fieldset
      aria-label="Projects"
      className="flex max-h-40 min-w-0 flex-col gap-1.5 overflow-y-auto rounded-md border p-2.5"
    >
      <Loaded query={query} what="projects">
        {(projects) =>
          projects.length === 0 ? (
            <p className="text-muted">There are no projects yet.</p>
          ) : (
            projects.map(({ id, name }) => (
              <Checkbox
                key={id}
                label={name}
                checked={chosen.includes(id)}
                onValue={(on) => onChosen(on ? [...chosen, id] : chosen.filter((other) => other !== id))}
              />
            ))
          )
        }
      </Loaded>
    </fieldset>
  );
}
