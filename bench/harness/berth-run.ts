import { setTimeout } from 'node:timers/promises';
import type { Berth } from '@/e2e/support/berth';
import type { SessionSocket } from '@/e2e/support/session-socket';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { Run } from './peers';
import type { Script, TimedModel } from './timed-model';
import { claudeCall, repositoryFiles, STEPS, TASK } from './workload';

/** Path rules make Berth follow every command's symlinks, so these are the costly kind. */
const RULES = {
  allow: ['Bash(npm test:*)', 'Bash(git status:*)'],
  ask: ['Edit(/.github/**)', 'Bash(git push:*)'],
  deny: ['Read(.env)', 'Read(**/*.pem)', 'Bash(sudo:*)'],
};

export const CALLS = STEPS.map((step) => claudeCall(step, WORKSPACE));

export async function createShop({ api }: Berth): Promise<string> {
  const projectId = await api.createProject(repositoryFiles());
  const saved = await api.request('PUT', `/projects/${projectId}/rules`, RULES);
  if (!saved.ok) throw new Error(`The rules were refused: ${await saved.text()}`);
  // Nothing is cached at the timed model, so a long run would pass the default cap.
  await api.request('PUT', '/caps', { sessionUsd: 1e9 });
  return projectId;
}

/** Looks seldom, to leave the cores to what is measured. */
async function endOf({ frames, closed }: SessionSocket): Promise<string> {
  let open = true;
  void closed.then(() => (open = false));
  for (;;) {
    await setTimeout(1000);
    const end = frames.findLast((frame) => frame.type === 'turn.ended');
    if (end || !open) return JSON.stringify(end ?? 'The socket closed.');
  }
}

/** With one socket watching, as a person's browser would. The session and its container stay. */
export async function runBerth(
  { api }: Berth,
  projectId: string,
  model: TimedModel,
  script: Script,
  endpointId?: string,
): Promise<Run> {
  const conversation = model.play(script);
  conversation.finish();
  const startedAt = performance.now();
  const id = await api.createSession(projectId, { model: { endpointId } });
  await api.send(id, `${TASK} ${script.marker}`);
  const socket = await api.stream(id);
  const failure = await Promise.race([conversation.lastAsked, endOf(socket)]);
  if (failure) throw new Error(`Berth's turn ended early: ${failure}`);
  await api.untilIdle(id);
  await socket.close();
  return { conversation, startedAt };
}
