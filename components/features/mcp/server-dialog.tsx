import { useQuery } from '@tanstack/react-query';
import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { projectsQuery } from '@/components/platform/projects';
import { refresh } from '@/components/platform/queries';
import { Banner } from '@/components/ui/banner';
import { Button, IconButton } from '@/components/ui/button';
import { Checkbox, withTick } from '@/components/ui/checkbox';
import { Input, TextField } from '@/components/ui/field';
import { FormDialog, useFields } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { Part } from '@/components/ui/part';
import { Segmented } from '@/components/ui/segmented';
import { WritingBox } from '@/components/ui/writing-box';
import type { McpLaunch, McpServer, McpServerDraft } from '@/lib/protocol/mcp';
import { FOR_NO_PROJECT } from './mcp-tool';

/** Left empty, a stored one keeps its value. */
type TypedSecret = { name: string; value: string; stored: boolean };

/** A server as it is typed. */
type ServerDraft = {
  name: string;
  type: McpLaunch['type'];
  command: string;
  args: string;
  url: string;
  secrets: TypedSecret[];
  seconds: string;
  projectIds: string[] | null;
};

function draftOf(server?: McpServer): ServerDraft {
  const { name = '', launch, secretNames = [], timeoutMs, projectIds = [] } = server ?? {};
  return {
    name,
    type: launch?.type ?? 'http',
    command: launch?.type === 'stdio' ? launch.command : '',
    args: launch?.type === 'stdio' ? launch.args.join('\n') : '',
    url: launch && launch.type !== 'stdio' ? launch.url : '',
    secrets: secretNames.map((secret) => ({ name: secret, value: '', stored: true })),
    seconds: timeoutMs === undefined ? '' : String(timeoutMs / 1000),
    projectIds,
  };
}

function bodyOf({ type, seconds, projectIds, ...draft }: ServerDraft): McpServerDraft {
  const args = draft.args.split('\n').flatMap((line) => line.trim() || []);
  const secrets = draft.secrets.map(({ name, value, stored }) => [
    name.trim(),
    stored && value === '' ? null : value.trim(),
  ]);
  return {
    name: draft.name.trim(),
    launch:
      type === 'stdio' ? { type, command: draft.command.trim(), args } : { type, url: draft.url.trim() },
    secrets: Object.fromEntries(secrets),
    timeoutMs: seconds === '' ? undefined : Math.round(Number(seconds) * 1000),
    projectIds,
  };
}

const TYPES = [
  { value: 'http', label: 'HTTP' },
  { value: 'sse', label: 'SSE' },
  { value: 'stdio', label: 'In the sandbox' },
] as const;

type Props = { server?: McpServer; onClose: () => void };

/** Without a server, it adds one. */
export function ServerDialog({ server, onClose }: Props): ReactNode {
  const { values: draft, bind } = useFields(draftOf(server));
  const save = async (): Promise<void> => {
    if (server) await api.put('/mcp-servers/{id}', { id: server.id, body: bodyOf(draft) });
    else await api.post('/mcp-servers', { body: bodyOf(draft) });
    await refresh('/mcp-servers');
  };
  const chooseProjects = bind('projectIds').onValue;
  const local = draft.type === 'stdio';

  return (
    <FormDialog
      title={server ? `Edit ${server.name}` : 'Add an MCP server'}
      description="Running sessions get the change at their next step."
      action="Save"
      onSubmit={save}
      onClose={onClose}
    >
      <TextField
        label="Name"
        hint={`Rules name its tools as mcp__${draft.name.trim() || 'name'}.`}
        required
        maxLength={40}
        {...bind('name')}
      />
      <Segmented label="Transport" options={TYPES} {...bind('type')} />
      {local ? (
        <>
          <TextField label="Program" required placeholder="npx" {...bind('command')} />
          <Part label="Arguments, one a line">
            <WritingBox
              label="Arguments, one a line"
              className="min-h-14 font-mono text-xs/5"
              {...bind('args')}
            />
          </Part>
        </>
      ) : (
        <TextField
          label="URL"
          hint="A host on your own network must also be named in the Network tab."
          type="url"
          required
          {...bind('url')}
        />
      )}
      <SecretFields local={local} secrets={draft.secrets} onSecrets={bind('secrets').onValue} />
      <TextField
        label="Timeout of a call, in seconds"
        type="number"
        min={0.1}
        max={3600}
        step="any"
        placeholder="120"
        {...bind('seconds')}
      />
      <Checkbox
        label="All projects"
        hint="Also those that members add later."
        checked={draft.projectIds === null}
        onValue={(all) => chooseProjects(all ? null : [])}
      />
      {draft.projectIds && <Projects chosen={draft.projectIds} onChosen={chooseProjects} />}
      {draft.projectIds?.length === 0 && <Banner tone="warning">{FOR_NO_PROJECT}</Banner>}
    </FormDialog>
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
                onValue={(on) => onChosen(withTick(chosen, id, on))}
              />
            ))
          )
        }
      </Loaded>
    </fieldset>
  );
}

type SecretFieldsProps = {
  local: boolean;
  secrets: TypedSecret[];
  onSecrets: (secrets: TypedSecret[]) => void;
};

/** A stdio server's variables, or a remote one's headers. */
function SecretFields({ local, secrets, onSecrets }: SecretFieldsProps): ReactNode {
  const kind = local ? 'Variable' : 'Header';
  return (
    <fieldset className="flex min-w-0 flex-col gap-1.5">
      <legend className="mb-1 font-medium">{kind}s</legend>
      {local ? (
        <Banner tone="warning">
          The agent can read this server’s environment, and so can anyone who works in its sessions. Keep a
          secret from them by using a remote server.
        </Banner>
      ) : (
        <p className="text-xs text-muted">
          Stored encrypted and never shown again. They never enter a sandbox.
        </p>
      )}
      {secrets.map((secret, index) => (
        <div key={index} className="flex items-center gap-1.5">
          <Input
            required
            aria-label={`${kind} ${index + 1} name`}
            placeholder={local ? 'API_TOKEN' : 'Authorization'}
            readOnly={secret.stored}
            value={secret.name}
            onValue={(name) => onSecrets(secrets.with(index, { ...secret, name }))}
          />
          <Input
            type="password"
            autoComplete="new-password"
            aria-label={`${kind} ${index + 1} value`}
            placeholder={secret.stored ? 'Unchanged' : 'Value'}
            value={secret.value}
            onValue={(value) => onSecrets(secrets.with(index, { ...secret, value }))}
          />
          <IconButton
            size="sm"
            icon={X}
            label={`Remove ${kind.toLowerCase()} ${index + 1}`}
            onClick={() => onSecrets(secrets.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button
        size="sm"
        icon={Plus}
        className="self-start"
        onClick={() => onSecrets([...secrets, { name: '', value: '', stored: false }])}
      >
        Add {kind.toLowerCase()}
      </Button>
    </fieldset>
  );
}
