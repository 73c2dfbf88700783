// Runs a hook's program in an agent's sandbox.
import { OperationFailure } from '@/lib/executor/operation';
import { runProgram } from '@/lib/executor/programs';
import { messageOf } from '@/lib/protocol/errors';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { tailOf } from '@/lib/text/cut';
import { Countdown } from '@/server/tools/countdown';
import type { AgentSandbox, CommandPlace } from '@/server/tools/tool';
import { withNotes } from '@/server/tools/wording';
import type { Hook } from './hook';

const MAX_STDOUT_MB = 4;
const MAX_STDERR_CHARS = 100_000;
const PROJECT_DIR = /\$\{CLAUDE_PROJECT_DIR\}/g;

type Program = Pick<Hook, 'command' | 'args' | 'timeoutSeconds'>;

export interface Setting {
  sandbox: AgentSandbox;
  cwd: string;
  stdin: string;
  env?: Record<string, string>;
}

/** A `failure` completes "The hook ...". */
export type Exit = { code: number; stdout: string; stderr: string } | { failure: string; stderr: string };

class Failure extends Error {}

/** Rejects only when the signal aborts, which ends the program and all that it started. */
export async function execute(program: Program, setting: Setting, signal: AbortSignal): Promise<Exit> {
  const { command, args, timeoutSeconds } = program;
  const [name = '', ...rest] = args
    ? [command, ...args].map((word) => word.replace(PROJECT_DIR, WORKSPACE))
    : ['bash', '--norc', '-c', command];
  const limit = new AbortController();
  const timeout = new Countdown(timeoutSeconds * 1000, () =>
    limit.abort(new Failure(`timed out after ${timeoutSeconds} s`)),
  );
  const chunks: Buffer[] = [];
  let size = 0;
  let stderr = '';
  let started = false;
  let place: CommandPlace | undefined;

  const options = {
    signal: AbortSignal.any([signal, limit.signal]),
    body: Buffer.from(setting.stdin),
    onProgress(update: { stderr: string }): void {
      // Waiting for the sandbox to start does not count against the hook.
      if (!started) timeout.run();
      started = true;
      stderr = tailOf(stderr + update.stderr, MAX_STDERR_CHARS);
    },
    onBytes(bytes: Uint8Array): void {
      size += bytes.length;
      if (size > MAX_STDOUT_MB * 1024 * 1024) throw new Failure(`printed more than ${MAX_STDOUT_MB} MB`);
      chunks.push(Buffer.from(bytes));
    },
  };
  try {
    place = await setting.sandbox.placeCommand(
      (waiting) => (waiting ? timeout.pause() : timeout.run()),
      signal,
    );
    const { id, executor } = place;
    const env = { ...place.env, CLAUDE_PROJECT_DIR: WORKSPACE, ...setting.env };
    const runIn = (cwd: string) =>
      executor.call(runProgram, { id, command: name, args: rest, cwd, env }, options);
    const end = await runIn(setting.cwd).catch((error: unknown) => {
      // Removing its own working directory must not free an agent of its hooks.
      if (error instanceof OperationFailure && !started && setting.cwd !== WORKSPACE) return runIn(WORKSPACE);
      throw error;
    });
    if (end.stopped) throw new Failure('was ended, because the session became read-only');
    if (end.exitCode === null) throw new Failure(`was ended by ${end.signal ?? 'a signal'}`);
    // Such as a host that it was refused.
    if (end.exitCode !== 0) stderr = withNotes(stderr.trimEnd(), ...place.notes());
    return { code: end.exitCode, stdout: Buffer.concat(chunks).toString(), stderr };
  } catch (error) {
    signal.throwIfAborted();
    return error instanceof Failure
      ? { failure: error.message, stderr }
      : { failure: 'could not be run', stderr: messageOf(error) };
  } finally {
    place?.leave();
    timeout.pause();
  }
}
