import { z } from 'zod';
import type { ScriptedModel } from '@/e2e/model/scripted-model';
import { changeList } from '@/lib/protocol/changes';
import { type CheckpointList, checkpointList } from '@/lib/protocol/checkpoints';
import { type AgentShell, agentShell } from './agent-shell';
import type { ApiClient } from './api-client';

export interface RewindableSession extends AgentShell {
  /** The answer's fields, with its status. */
  ask(method: string, path: string, body?: unknown): Promise<Record<string, unknown>>;
  write(files: Record<string, string>): Promise<void>;
  read(path: string): Promise<string | undefined>;
  checkpoints(): Promise<CheckpointList>;
  /** Has the agent take a turn that changes nothing, and gives the checkpoint from before it. */
  mark(): Promise<string | undefined>;
  rewind(checkpointId: string, scope?: string): Promise<Record<string, unknown>>;
  changed(scope: string): Promise<string[]>;
}

export function rewindable(api: ApiClient, model: ScriptedModel, id: string): RewindableSession {
  const shell = agentShell(api, model, id);
  const at = (path: string): string => `/sessions/${id}${path}`;
  const checkpoints = (): Promise<CheckpointList> => api.json(checkpointList, 'GET', at('/checkpoints'));
  const ask: RewindableSession['ask'] = async (method, path, body) => {
    const response = await api.request(method, at(path), body);
    return { ...z.looseObject({}).parse(await response.json()), status: response.status };
  };
  return {
    ...shell,
    ask,
    checkpoints,
    async write(files) {
      for (const [path, text] of Object.entries(files))
        await api.request('PUT', at(`/file?path=${encodeURIComponent(path)}`), Buffer.from(text));
    },
    async read(path) {
      const response = await api.request('GET', at(`/file?path=${encodeURIComponent(path)}`));
      const text = await response.text();
      return response.status === 404 ? undefined : text;
    },
    async mark() {
      await shell.run('true');
      return (await checkpoints()).checkpoints.at(-1)?.id;
    },
    rewind: (checkpointId, scope = 'files') => ask('POST', '/rewind', { checkpointId, scope }),
    async changed(scope) {
      const { files } = await api.json(changeList, 'GET', at(`/changes?scope=${scope}`));
      return files.map(({ path }) => path);
    },
  };
}
