// Berth's own git commands in a workspace. They run in the sandbox, and values reach them as variables.
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { runCommand } from '@/lib/executor/commands';
import { readFile, removePath } from '@/lib/executor/files';
import { OperationFailure, STATE_FOLDER } from '@/lib/executor/operation';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { cutMiddle } from '@/lib/text/cut';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import { downloadFile, limited } from '@/server/sandbox/download';
import type { Executor } from '@/server/sandbox/sandbox';

export interface Script {
  text: string;
  env?: Record<string, string>;
  /** The sentence that comes before the script's output, if it fails. */
  failure: string;
}

export const TRANSFER_LIMIT_MS = 30 * 60_000;
export const MEGABYTE = 1024 * 1024;
const MAX_LISTING_BYTES = 32 * MEGABYTE;
export const TRANSIT = `${STATE_FOLDER}/transit`;

/** Those of a shell whose command was ended by SIGKILL or SIGTERM. */
const KILLED = [null, 137, 143];

/** The script was cut short, so it had no chance to clean up. */
export class ScriptKilled extends Refusal {}

/**
 * Defines `snapshot`, which prints a tree of the files as they are, and leaves the person's index alone.
 * `git add` would store an untracked repository as a bare link, or fail on it, so its files are named one by one.
 */
export const SNAPSHOT = `
snapshot() (
  scratch=$(mktemp -d); trap 'rm -rf "$scratch"' EXIT
  cp -p "$(git rev-parse --git-path index)" "$scratch/index" 2>/dev/null || true
  export GIT_INDEX_FILE="$scratch/index"
  git ls-files -z --others --exclude-standard | sed -z -n '\\,/$,p' >"$scratch/nested"
  mapfile -d '' nested <"$scratch/nested"
  git add --all -- . "\${nested[@]/#/:(exclude,literal)}" || exit
  for folder in "\${nested[@]}"; do
    env -u GIT_INDEX_FILE git -C "$folder" ls-files -z --cached --others --exclude-standard |
      while IFS= read -r -d '' path; do printf '%s\\0' "$folder$path"; done
  done | git update-index -z --add --remove --stdin && git write-tree
)`;

export async function runScript(executor: Executor, { text, env, failure }: Script): Promise<void> {
  const signal = AbortSignal.timeout(TRANSFER_LIMIT_MS);
  const command = `set -euo pipefail; export GIT_OPTIONAL_LOCKS=0\n${text}`;
  const { exitCode, output } = await executor
    .call(runCommand, { id: newId(), command, cwd: WORKSPACE, env }, { signal })
    .catch((error: unknown) => {
      if (!signal.aborted) throw error;
      return { exitCode: null, output: 'It took more than 30 minutes.' };
    });
  if (exitCode === 0) return;
  const Failure = KILLED.includes(exitCode) ? ScriptKilled : Refusal;
  throw new Failure(409, 'git_failed', `${failure}\n${cutMiddle(output, 3000)}`.trim());
}

/** Lends a path on the sandbox's volume, since its /tmp is small. */
export async function withTransitFile<Result>(
  executor: Executor,
  work: (path: string) => Promise<Result>,
): Promise<Result> {
  const path = `${TRANSIT}/${newId()}`;
  try {
    return await work(path);
  } finally {
    await executor.call(removePath, { path }, { passive: true }).catch(() => undefined);
  }
}

/** A command's output is cut and cleaned for the model, so exact output goes through a file. */
function withOutput<Result>(
  executor: Executor,
  { text, env, failure }: Script,
  take: (path: string) => Promise<Result>,
): Promise<Result> {
  return withTransitFile(executor, async (path) => {
    const redirected = `mkdir -p ${TRANSIT}; exec >${path}\n${text}`;
    await runScript(executor, { text: redirected, env, failure });
    return take(path);
  });
}

export function readScript(executor: Executor, script: Script): Promise<string> {
  return withOutput(executor, script, async (path) =>
    (await downloadFile(executor, { path, maxBytes: MAX_LISTING_BYTES })).bytes.toString(),
  );
}

export interface Landing {
  /** On the server. */
  file: string;
  maxBytes: number;
  /** The subject of "... is over the limit". */
  what: string;
}

export function saveScript(executor: Executor, script: Script, landing: Landing): Promise<void> {
  return withOutput(executor, script, (path) => saveFile(executor, path, landing));
}

/** Copies a file out of the sandbox without holding it in memory. The executor is not trusted with the limit. */
export async function saveFile(executor: Executor, path: string, landing: Landing): Promise<void> {
  const { file, maxBytes, what } = landing;
  const descriptor = openSync(file, 'w', 0o600);
  const onBytes = limited(maxBytes, path, (bytes) => writeFileSync(descriptor, bytes));
  try {
    const signal = AbortSignal.timeout(TRANSFER_LIMIT_MS);
    await executor.call(readFile, { path, maxBytes }, { onBytes, signal });
  } catch (error) {
    if (!(error instanceof OperationFailure && error.code === 'too_large')) throw error;
    throw new Refusal(413, 'too_large', `${what} is over the limit of ${Math.ceil(maxBytes / MEGABYTE)} MB.`);
  } finally {
    closeSync(descriptor);
  }
}
