import { runCommand, stopAgentProcesses, stopCommand } from '@/lib/executor/commands';
import { OperationFailure } from '@/lib/executor/operation';
import { messageOf } from '@/lib/protocol/errors';
import { nearestFolder } from '@/server/executor/files/real-path';
import { handle, type Handler } from '@/server/executor/handler';
import { outputFolder } from '@/server/executor/home';
import { CapturedOutput, LiveOutput } from '@/server/executor/processes/output';
import { relieveProcessLimit } from '@/server/executor/processes/process-limit';
import { endStrays } from '@/server/executor/processes/process-tree';
import { runShell } from '@/server/executor/processes/shell';

const running = new Map<string, AbortController>();
/** The agents' commands, each with its end. */
export const ofAgents = new Map<AbortController, Promise<unknown>>();

export const commandHandlers: Handler[] = [
  handle(runCommand, async ({ id, command, cwd, env, byAgent, maxChars }, call) => {
    requireRunnable(command);
    call.signal.throwIfAborted();
    const stop = new AbortController();
    call.signal.addEventListener('abort', () => stop.abort());
    running.set(id, stop);
    call.progress({ text: '' });

    const start = nearestFolder(cwd);
    const captured = new CapturedOutput(outputFolder(), maxChars);
    const live = new LiveOutput((text) => call.progress({ text }));
    const onBytes = (bytes: Buffer): void => {
      captured.add(bytes);
      live.add(bytes);
    };
    const makeRoom = async (): Promise<void> => {
      const note = byAgent && (await relieveProcessLimit());
      if (note) onBytes(Buffer.from(`\n${note}\n`));
    };
    try {
      await makeRoom();
      const shell = runShell({
        id,
        command,
        cwd: start,
        env,
        oneOfMany: byAgent,
        stop: stop.signal,
        onBytes,
      });
      if (byAgent) ofAgents.set(stop, shell);
      const end = await shell;
      await makeRoom();
      return { ...end, output: captured.text(), startedIn: start === cwd ? undefined : start };
    } catch (error) {
      throw new OperationFailure('failed', `The shell could not start: ${messageOf(error)}`);
    } finally {
      live.flush();
      ofAgents.delete(stop);
      if (running.get(id) === stop) running.delete(id);
    }
  }),

  handle(stopCommand, ({ id }) => {
    running.get(id)?.abort();
    return {};
  }),

  handle(stopAgentProcesses, async () => {
    for (const stop of ofAgents.keys()) stop.abort();
    await Promise.allSettled([...ofAgents.values(), endStrays()]);
    // A command that was ending may have left more.
    return { survivors: await endStrays() };
  }),
];

export function requireRunnable(command: string): void {
  if (command.includes('\0'))
    throw new OperationFailure('invalid', 'A command cannot contain a NUL character.');
}
