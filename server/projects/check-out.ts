// Gives a session its clone. The history travels as a bundle, so the sandbox needs no network and no credential.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { runCommand } from '@/lib/executor/commands';
import { writeFile } from '@/lib/executor/files';
import { STATE_FOLDER } from '@/lib/executor/operation';
import { messageOf } from '@/lib/protocol/errors';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { newId } from '@/server/platform/ids';
import { type Executor, SandboxError } from '@/server/sandbox/sandbox';
import { streamGit } from './git';
import { bringLargeFiles, ENABLE_LFS } from './lfs/large-files';
import { listBranches, pinCommit } from './mirror-contents';
import { bringSubmodules } from './submodules/check-out';
import type { Mirror, ProjectMirror } from './upstream';

export interface Checkout {
  sessionId: string;
  projectId: string;
  ref: string;
  commit: string | null;
  /** The session's own branch. */
  branch: string;
  /** Where it carries on an existing branch: what is checked out in place of `commit`, which it descends from. */
  branchCommit?: string | null;
  author: { name: string; email: string };
  /** Makes only the repository, and makes it anew. Large files and submodules are the caller's to bring. */
  keepFiles?: boolean;
}

const TIMEOUT_MS = 30 * 60_000;
const INCOMING = `${STATE_FOLDER}/checkout`;

export const SET_IDENTITY = 'git config user.name "$AUTHOR_NAME" && git config user.email "$AUTHOR_EMAIL"';

/** Takes the default branch as `$DEFAULT`. As in any clone, it is set once. */
export const SET_ORIGIN_HEAD = `
if ! git rev-parse --quiet --verify refs/remotes/origin/HEAD >/dev/null &&
  git rev-parse --quiet --verify "refs/remotes/origin/$DEFAULT" >/dev/null
then git symbolic-ref refs/remotes/origin/HEAD "refs/remotes/origin/$DEFAULT"; fi`;

// Values arrive as variables. Until the mark is written nobody has worked here, so a repeat starts afresh.
const SCRIPT = `
set -eu
if [ ! -e "$MARK" ] || [ "$RESET" = mixed ]; then
  rm -rf .git
  git init --quiet --initial-branch="$BRANCH"
  ${SET_IDENTITY}
  ${ENABLE_LFS}
  if [ -n "$COMMIT" ]; then
    if [ -s "$INCOMING/shallow" ]; then cp "$INCOMING/shallow" .git/shallow; fi
    git fetch --quiet --no-auto-gc --no-write-fetch-head "$INCOMING/bundle" \\
      '+refs/heads/*:refs/remotes/origin/*' '+refs/tags/*:refs/tags/*' "refs/berth/bases/$TIP"
    ${SET_ORIGIN_HEAD}
    GIT_LFS_SKIP_SMUDGE=1 git reset --quiet "--$RESET" "$TIP" --
    if [ -n "$CARRIED" ]; then git update-ref "refs/remotes/origin/$BRANCH" "$TIP"; fi
    # Fails only if the two branches' names clash; origin/BASE is still there.
    if [ -n "$BASE" ]; then git update-ref "refs/heads/$BASE" "$COMMIT" || true; fi
  fi
  mkdir -p "$(dirname "$MARK")"
  touch "$MARK"
fi
rm -rf "$INCOMING"
`;

async function sendHistory(
  executor: Executor,
  folder: string,
  commit: string,
  branches: string[],
): Promise<void> {
  // A bundle can only carry refs.
  const base = await pinCommit(folder, commit);
  const refs = [base, ...branches.map((branch) => `refs/heads/${branch}`)];
  const bundle = streamGit(['bundle', 'create', '--quiet', '-', '--tags', ...refs], {
    folder,
    timeoutMs: TIMEOUT_MS,
  });
  try {
    await executor.call(writeFile, { path: `${INCOMING}/bundle` }, { body: bundle });
  } finally {
    await bundle.return(undefined);
  }

  // A bundle does not say where a shallow history ends.
  const shallow = join(folder, 'shallow');
  if (existsSync(shallow)) {
    await executor.call(writeFile, { path: `${INCOMING}/shallow` }, { body: await readFile(shallow) });
  }
}

/** Git refuses a name made only of the punctuation that it trims. */
function committerName({ name, email }: Checkout['author']): string {
  return /[^\p{Cc} .,:;<>"'\\]/u.test(name) ? name.replaceAll(/\p{Cc}/gu, ' ') : email;
}

/** The variables of `SET_IDENTITY`. */
export function identityOf(author: Checkout['author']): Record<string, string> {
  return { AUTHOR_NAME: committerName(author), AUTHOR_EMAIL: author.email };
}

/** Gives what went wrong, since a workspace is of use without them. */
export function tryLargeFiles(executor: Executor, mirror: Mirror, commit: string): Promise<string[]> {
  return bringLargeFiles(executor, mirror, commit).then(
    () => [],
    (error: unknown) => [`Some Git LFS files are only pointers. ${messageOf(error)}`],
  );
}

/** Gives a line for each submodule, or for the large files, that could not be had. */
export async function checkOut(
  executor: Executor,
  mirror: ProjectMirror,
  { ref, commit, branch, branchCommit, author, keepFiles }: Checkout,
): Promise<string[]> {
  const branches = (await listBranches(mirror.folder)).filter((name) =>
    [ref, mirror.defaultBranch].includes(name),
  );
  const tip = branchCommit ?? commit;
  if (tip !== null) await sendHistory(executor, mirror.folder, tip, branches);

  const env = {
    INCOMING,
    MARK: `${STATE_FOLDER}/checked-out`,
    BRANCH: branch,
    BASE: branches.includes(ref) ? ref : '',
    DEFAULT: mirror.defaultBranch,
    COMMIT: commit ?? '',
    TIP: tip ?? '',
    CARRIED: branchCommit ? 'yes' : '',
    RESET: keepFiles ? 'mixed' : 'hard',
    ...identityOf(author),
  };
  const { exitCode, output } = await executor.call(
    runCommand,
    { id: newId(), command: SCRIPT, cwd: WORKSPACE, env },
    { signal: AbortSignal.timeout(TIMEOUT_MS) },
  );
  if (exitCode !== 0) throw new SandboxError(`The repository could not be checked out: ${output.trim()}`);
  if (tip === null || keepFiles) return [];
  return (
    await Promise.all([tryLargeFiles(executor, mirror, tip), bringSubmodules(executor, mirror, tip)])
  ).flat();
}
