// Lists the files that a session has changed. Git runs in the sandbox, in either scope.
import { findPosition } from '@/lib/executor/checkpoints';
import { runCommand } from '@/lib/executor/commands';
import { removePath } from '@/lib/executor/files';
import { OperationFailure } from '@/lib/executor/operation';
import type { ChangedFile } from '@/lib/protocol/plans';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import { downloadFile } from '@/server/sandbox/download';
import { type Executor, SandboxError } from '@/server/sandbox/sandbox';

const TIMEOUT_MS = 60_000;
const MAX_LISTING_BYTES = 16 * 1024 * 1024;

// A command's output is cut and cleaned for the model, so the listing goes to a file. It has three parts, each
// closed by an empty entry. Commits and the index count too: a change can be in them and not in the files.
const SCRIPT = `
set -eu
export GIT_OPTIONAL_LOCKS=0
base=\${BASE:-$(git hash-object -t tree /dev/null)}
changes() { git -c core.fsmonitor=false diff --name-status --no-renames -z "$@" --; }
files() { git -c core.fsmonitor=false ls-files -z "$@"; }
{
  if git rev-parse --quiet --verify HEAD >/dev/null; then changes "$base" HEAD; fi
  changes --cached "$base"
  changes "$base"
  printf '\\0'
  files --others --exclude-standard
  printf '\\0'
  files
} >"$LISTING"
`;

const CHANGES: Record<string, ChangedFile['change']> = { A: 'added', D: 'deleted' };

interface FileListing {
  changes: Map<string, ChangedFile['change']>;
  /** Every file that git follows, changed or not. */
  tracked: string[];
}

export async function changedFiles(
  sandbox: Executor,
  baseCommit: string | null,
  cwd: string = WORKSPACE,
): Promise<FileListing> {
  const [differences = [], untracked = [], tracked = []] = partsOf(await list(sandbox, baseCommit, cwd));
  const changes = new Map<string, ChangedFile['change']>();
  for (const [index, path] of differences.entries()) {
    if (index % 2 === 1) changes.set(path, CHANGES[differences[index - 1] ?? ''] ?? 'modified');
  }
  for (const path of untracked) changes.set(path, 'added');
  return { changes, tracked };
}

function partsOf(listing: string): string[][] {
  const parts: string[][] = [[]];
  for (const entry of listing.split('\0')) {
    if (entry === '') parts.push([]);
    else parts.at(-1)?.push(entry);
  }
  return parts;
}

async function list(sandbox: Executor, baseCommit: string | null, cwd: string): Promise<string> {
  const id = newId();
  const path = `/tmp/berth-changes-${id}`;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const failure = (cause: string): Refusal =>
    new Refusal(409, 'git_failed', `The changed files could not be listed: ${cause}`);
  try {
    const env = { BASE: (await workBase(sandbox, baseCommit)) ?? '', LISTING: path };
    const ran = await sandbox.call(runCommand, { id, command: SCRIPT, cwd, env }, { signal });
    if (ran.exitCode !== 0) throw failure(ran.output.trim().split('\n', 1).join(''));
    return (await downloadFile(sandbox, { path, maxBytes: MAX_LISTING_BYTES }, signal)).bytes.toString();
  } catch (error) {
    if (signal.aborted) throw failure('git took more than a minute.');
    throw error instanceof OperationFailure || error instanceof SandboxError ? failure(error.message) : error;
  } finally {
    sandbox.call(removePath, { path }, { passive: true }).catch(() => undefined);
  }
}

/**
 * The commit from which a session's own work differs. That is `start` until the base branch is merged in,
 * whose changes are other people's.
 */
export async function workBase(sandbox: Executor, start: string | null): Promise<string | null> {
  const { position } = await sandbox.call(
    findPosition,
    { start },
    { signal: AbortSignal.timeout(TIMEOUT_MS) },
  );
  return position?.base ?? start;
}
