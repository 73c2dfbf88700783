// Starting bash takes longer than most commands do, so the next one is started while the model thinks.
import { isDeepStrictEqual } from 'node:util';
import { startShell, type WaitingShell } from './waiting-shell';

/** It holds the project's variables, which may be withdrawn. */
const KEPT_MS = 2 * 60_000;

let spare: { env: NodeJS.ProcessEnv; shell: WaitingShell; expiry: NodeJS.Timeout } | undefined;

/** The spare, if it is alive and was started with these variables. Any other is dismissed. */
export function takeSpare(env: NodeJS.ProcessEnv): WaitingShell | undefined {
  const alive = spare && (spare.shell.child.exitCode ?? spare.shell.child.signalCode) === null;
  if (alive && isDeepStrictEqual(spare?.env, env)) return release();
  dropSpare();
  return undefined;
}

export async function keepSpare(env: NodeJS.ProcessEnv): Promise<void> {
  // Bash runs this file as it starts, so a spare would act on what the file and the workspace were before.
  if (env.BASH_ENV) return;
  // If no process can be started, the next command says so.
  const shell = await startShell('/', env).catch(() => undefined);
  if (!shell) return;
  dropSpare();
  spare = { env, shell, expiry: setTimeout(dropSpare, KEPT_MS).unref() };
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
