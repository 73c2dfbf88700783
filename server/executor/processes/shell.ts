import { isDeepStrictEqual } from 'node:util';
import { endTree, markOf, TREE_VARIABLE } from './process-tree';
import { startShell, type WaitingShell } from './waiting-shell';

/** Nobody can answer a pager, an editor or a password prompt. */
export const UNATTENDED = {
  TERM: 'dumb',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  PYTHONUNBUFFERED: '1',
};

/** Copied once, since each read of `process.env` asks the C library. */
const INHERITED = { ...process.env, ...UNATTENDED };
/** Starting a process holds up the executor, which should first send the command's result. */
const SPARE_DELAY_MS = 2;
/** A spare holds the project's variables, which may be withdrawn. */
const SPARE_KEPT_MS = 2 * 60_000;

export interface ShellRun {
  id: string;
  command: string;
  cwd: string;
  env?: Record<string, string>;
  /** Whether more commands with these variables are likely to follow. */
  oneOfMany?: boolean;
  /** Ends the shell and everything that it started. */
  stop: AbortSignal;
  /** Must copy what it wants to keep. */
  onBytes: (bytes: Buffer) => void;
}

export interface ShellEnd {
  exitCode: number | null;
  signal?: string;
  cwd: string;
}

/** Runs a command in a shell of its own. Resolves when the shell exits; its jobs live on. */
export async function runShell(run: ShellRun): Promise<ShellEnd> {
  const { id, command, cwd, oneOfMany, stop, onBytes } = run;
  const mark = markOf(id);
  const env = { ...INHERITED, ...run.env };
  const shell =
    (oneOfMany && takeSpare(env)) || (await startShell(cwd, { ...env, PWD: cwd, [TREE_VARIABLE]: mark }));

  let ending: Promise<void> | undefined;
  const end = (): void => {
    ending = endTree(shell.pid, mark);
  };
  stop.addEventListener('abort', end);
  if (stop.aborted) end();
  else shell.order({ mark, cwd, command }, onBytes);

  await shell.exited;
  stop.removeEventListener('abort', end);
  await ending;
  const endedIn = await shell.dismiss();
  if (oneOfMany && !ending) setTimeout(() => void keepSpare(env), SPARE_DELAY_MS);
  const { exitCode, signalCode } = shell.child;
  return { exitCode: ending ? null : exitCode, signal: signalCode ?? undefined, cwd: endedIn ?? cwd };
}

/** Starting bash takes longer than most commands do, so the next one is started while the model thinks. */
let spare: { env: NodeJS.ProcessEnv; shell: WaitingShell; expiry: NodeJS.Timeout } | undefined;

/** The spare, if it is alive and was started with these variables. Any other is dismissed. */
function takeSpare(env: NodeJS.ProcessEnv): WaitingShell | undefined {
  const alive = spare && (spare.shell.child.exitCode ?? spare.shell.child.signalCode) === null;
  if (alive && isDeepStrictEqual(spare?.env, env)) return release();
  dropSpare();
  return undefined;
}

async function keepSpare(env: NodeJS.ProcessEnv): Promise<void> {
  // Bash runs this file as it starts, so a spare would act on what the file and the workspace were before.
  if (env.BASH_ENV) return;
  // If no process can be started, the next command says so.
  const shell = await startShell('/', env).catch(() => undefined);
  if (!shell) return;
  dropSpare();
  spare = { env, shell, expiry: setTimeout(dropSpare, SPARE_KEPT_MS).unref() };
}

function dropSpare(): void {
  void release()?.dismiss();
}

function release(): WaitingShell | undefined {
  const shell = spare?.shell;
  clearTimeout(spare?.expiry);
  spare = undefined;
  return shell;
}
