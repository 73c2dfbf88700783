import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import { OperationFailure } from '@/lib/executor/operation';
import { handProgramOver, runProgram } from '@/lib/executor/programs';
import { messageOf } from '@/lib/protocol/errors';
import { type Call, handle } from '@/server/executor/handler';
import { endTree, markOf, TREE_VARIABLE } from '@/server/executor/processes/process-tree';
import { handOver } from '@/server/executor/processes/socket-owner';
import { ofAgents } from './commands';

/** What a program left running may hold its pipes open for good. */
const DRAIN_MS = 500;

export const runProgramHandler = handle(runProgram, async (input, call) => {
  call.signal.throwIfAborted();
  const stop = new AbortController();
  call.signal.addEventListener('abort', () => stop.abort());
  const running = run(input, call, stop.signal);
  ofAgents.set(stop, running);
  try {
    return await running;
  } finally {
    ofAgents.delete(stop);
    handOver(input.id);
  }
});

export const handProgramOverHandler = handle(handProgramOver, ({ id, to }) => {
  handOver(id, to);
  return {};
});

async function run(
  { id, command, args, cwd, env }: z.infer<typeof runProgram.input>,
  call: Call<{ stderr: string }>,
  stop: AbortSignal,
): Promise<z.infer<typeof runProgram.output>> {
  const mark = markOf(id);
  const environment = { ...process.env, ...env, PWD: cwd, [TREE_VARIABLE]: mark };
  const child = spawn(command, args, { cwd, env: environment, detached: true });
  await once(child, 'spawn').catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT'
      ? new OperationFailure('not_found', `The sandbox has no program named ${command}, or no folder ${cwd}.`)
      : new OperationFailure('failed', `${command} could not start: ${messageOf(error)}`);
  });
  const { pid, stdin, stdout, stderr } = child;
  if (pid === undefined) throw new OperationFailure('failed', `${command} did not start.`);
  // Short of memory, the kernel should take the program and spare the executor.
  writeFile(`/proc/${pid}/oom_score_adj`, '1000').catch(() => {});
  call.progress({ stderr: '' });

  let ending: Promise<void> | undefined;
  const end = (): void => {
    ending = endTree(pid, mark);
  };
  stop.addEventListener('abort', end);
  if (stop.aborted) end();

  // A program need not read its input, and a cancelled call takes no more output.
  pipeline(call.body, stdin).catch(() => {});
  stderr.setEncoding('utf8').on('data', (text: string) => call.progress({ stderr: text }));
  let sending: Promise<void> | undefined;
  stdout.on('data', (bytes: Buffer) => {
    stdout.pause();
    sending = call.send(bytes).then(
      () => void stdout.resume(),
      () => void stdout.destroy(),
    );
  });

  const closed = once(child, 'close');
  await once(child, 'exit');
  await sending;
  await Promise.race([closed, sleep(DRAIN_MS)]);
  stop.removeEventListener('abort', end);
  await ending;
  stdout.destroy();
  stderr.destroy();
  return { exitCode: child.exitCode, signal: child.signalCode ?? undefined, stopped: ending !== undefined };
}
