import type { McpLaunch, McpServer, McpServerDraft } from '@/lib/protocol/mcp';

/** Left empty, a stored one keeps its value. */
export type TypedSecret = { name: string; value: string; stored: boolean };

/** A server as it is typed. */
export type ServerDraft = {
  name: string;
  type: McpLaunch['type'];
  command: string;
  args: string;
  url: string;
  secrets: TypedSecret[];
  seconds: string;
  projectIds: string[] | null;
};

export function draftOf(server?: McpServer): ServerDraft {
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

export function bodyOf({ type, seconds, projectIds, ...draft }: ServerDraft): McpServerDraft {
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
