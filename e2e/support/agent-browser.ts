import { randomUUID } from 'node:crypto';
import { call, type ScriptedModel, say } from '@/e2e/model/scripted-model';
import { type InputBlock, textOf } from '@/lib/protocol/content';
import { type AgentShell, agentShell } from './agent-shell';
import type { ApiClient } from './api-client';
import type { Files } from './repository';
import { until } from './until';

/** A first use on Docker installs Chromium. */
export const INSTALL_MS = 10 * 60_000;
export const APP = 'http://localhost:8000';

export interface BrowsingAgent extends AgentShell {
  /** By which the scripted model knows its conversation. */
  marker: string;
  /** Has the agent call a tool in a turn of its own. */
  call(tool: string, input: object): Promise<{ text: string; isError?: boolean; content: InputBlock[] }>;
  browse(input: object): ReturnType<BrowsingAgent['call']>;
  /** Serves the workspace at `APP`. */
  serve(): Promise<unknown>;
}

const SERVER = `import { readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
createServer(async ({ url }, response) => {
  if (url === '/silent') return writeFile('asked', '');
  const page = await readFile('.' + url.split('?')[0]).catch(() => undefined);
  response.writeHead(page ? 200 : 404, { 'content-type': 'text/html; charset=utf-8' }).end(page);
}).listen(8000, () => console.log('listening'));`;

/** A new project with these pages, and a session in it. */
export async function browsingAgent(
  api: ApiClient,
  model: ScriptedModel,
  pages: Files,
): Promise<BrowsingAgent> {
  const id = await api.createSession(await api.createProject({ ...pages, 'serve.mjs': SERVER }));
  // The scripted model knows a conversation by its first message, so the shell's turns and these share a marker.
  const marker = randomUUID();
  const take = async (tool: string, input: object) => {
    const { seq } = await api.session(id);
    model.script(marker, [call(tool, input), say('Done.')]);
    await api.send(id, marker);
    const ended = async () => {
      const since = await api.events(id, seq);
      return since.some(({ type }) => type === 'turn.ended') && since;
    };
    const events = await until('the turn to end', ended, INSTALL_MS);
    const result = events.findLast((event) => event.type === 'tool.finished');
    return { content: [], ...result, text: textOf(result?.content ?? []) };
  };
  const run = async (command: string): Promise<string> => (await take('Bash', { command })).text;
  return {
    ...agentShell(api, model, id),
    marker,
    run,
    call: take,
    browse: (input) => take('Browser', input),
    serve: () => run('read -r < <(node serve.mjs 2>&1)'),
  };
}
