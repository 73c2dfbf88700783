import { Refusal } from '@/server/platform/refusal';
import type { Executor } from '@/server/sandbox/sandbox';
import type { Outgoing } from './bundle';
import { fetchFailure, withoutToken } from './fetch-failure';
import { GitError, gitLines } from './git';
import { publishLargeFiles } from './lfs/large-files';
import { countBeyond, findCommit, knownCommits, pinCommit } from './mirror-contents';
import { requirePushedSubmodules } from './submodules/pushed';
import { gitAgainst, type Source } from './transport';
import { asPerson, type OwnAccess, type ProjectMirror } from './upstream';
import { TRANSFER_LIMIT_MS } from './workspace-script';

export interface Push extends Outgoing {
  branch: string;
  /** The tip that may be overwritten. */
  replacing?: string;
  /** Without it, the project's credential pushes. */
  as?: OwnAccess;
}

const NOT_ALLOWED =
  /returned error: 40[13]|Authentication failed|could not read Username|read.?only|denied to|not allowed to (push|upload)/i;

export const MAY_NOT_WRITE = {
  token:
    "The project's access token may not write to the repository, or has expired. A maintainer can replace it in the project's settings.",
  key: "The project's deploy key may not write to the repository. Give it write access on the host.",
  none: "The remote asks for a token, which a maintainer can give in the project's settings.",
};

function mayNotWrite({ remote, secret }: Source, own?: OwnAccess): string {
  return own
    ? `The linked account ${own.login} may not push to ${remote.url}. It needs write access there, and a token that may write.`
    : `${MAY_NOT_WRITE[secret?.kind ?? 'none']}\nWith a forge account linked under Settings, you push as yourself.`;
}

function pushFailure(error: GitError, source: Source, { branch, as }: Push): Refusal {
  const said = withoutToken(error.message, source);
  const remarks = [...said.matchAll(/^remote: *(\S.*)$/gm)]
    .map(([, line = '']) => line.trim())
    .filter((line) => line !== 'error:');
  const refuse = (code: string, ...lines: string[]): Refusal =>
    new Refusal(409, code, [...lines, 'Your commits are still in the workspace.'].join('\n'));

  if (/^ ! \[rejected\]/m.test(said)) {
    return refuse('branch_moved', `${branch} has commits on the remote that this session lacks.`);
  }
  const reason = /^ ! \[remote rejected\] .* \((.+)\)$/m.exec(said)?.[1];
  const by = as ? ` by ${as.login}` : '';
  if (reason) return refuse('push_rejected', `The remote rejected the push${by}: ${reason}.`, ...remarks);
  if (NOT_ALLOWED.test(said)) return refuse('credential_refused', mayNotWrite(source, as), ...remarks);
  if (said.includes('dubious ownership')) {
    return refuse('push_rejected', `${source.remote.url} belongs to another user of the server.`);
  }
  const failure = fetchFailure(error, source);
  // The project's credential has just fetched from it, so the host hides it from this person.
  if (as && failure.code === 'not_a_repository') return refuse('credential_refused', mayNotWrite(source, as));
  if (failure.code !== 'fetch_failed') return failure;
  return refuse('push_failed', `git could not push to ${source.remote.url}:`, said.slice(-500));
}

/**
 * Updates one branch on the remote, and then in the mirror, from `folder`, which `withBundle` lent.
 * A project with no remote has only the mirror.
 */
export async function pushBranch(
  executor: Executor,
  mirror: ProjectMirror,
  folder: string,
  push: Push,
): Promise<void> {
  const sender = push.as ? asPerson(mirror, push.as) : mirror;
  const { remote, upstream } = sender;
  const { commit, branch, replacing } = push;
  const ref = `refs/heads/${branch}`;
  const local: Source = { remote: { protocol: 'file', url: mirror.folder } };
  const target = remote ? await upstream.sourceOf(remote) : local;
  const send = (source: Source, options: string[]): Promise<unknown> =>
    gitAgainst(source, upstream, {
      folder,
      command: ['push', ...options],
      refs: [`${commit}:${ref}`],
      timeoutMs: TRANSFER_LIMIT_MS,
    });

  await requirePushedSubmodules(mirror, folder, push);
  await publishLargeFiles(executor, sender, folder, push);
  // What is overwritten may be somebody's only copy. A session can still start from it.
  for (const lost of await knownCommits(mirror.folder, replacing ? [replacing] : []))
    await pinCommit(mirror.folder, lost);
  await send(target, replacing ? [`--force-with-lease=${ref}:${replacing}`] : []).catch((error: unknown) => {
    throw error instanceof GitError ? pushFailure(error, target, push) : error;
  });
  // The push stands even if this fails, and the next fetch makes up for it.
  if (remote) await send(local, ['--force']).catch(() => undefined);
}

/** Moves the default branch of a project with no remote up to a pushed branch's tip. */
export async function fastForwardDefault(
  mirror: ProjectMirror,
  branch: string,
  commit: string,
): Promise<void> {
  const { folder, remote, defaultBranch } = mirror;
  if (remote) throw new Refusal(409, 'has_remote', `Merge ${branch} on the project's remote.`);
  if ((await findCommit(folder, `refs/heads/${branch}`)) !== commit) {
    throw new Refusal(409, 'not_pushed', `${commit.slice(0, 8)} is not the tip of ${branch}. Push first.`);
  }
  const ref = `refs/heads/${defaultBranch}`;
  const tip = await findCommit(folder, ref);
  const moved = new Refusal(
    409,
    'branch_moved',
    `${defaultBranch} has newer commits. Update from it, and push.`,
  );
  if (tip && (await countBeyond(folder, tip, [commit])) > 0) throw moved;
  await gitLines(['update-ref', ref, commit, tip ?? ''], { folder }).catch((error: unknown) => {
    throw error instanceof GitError ? moved : error;
  });
}
