// A pull request's commits, brought into the mirror.
import { messageOf } from '@/lib/protocol/errors';
import { ForgeError, type Pull } from '@/server/features/forge';
import { readRemote } from '@/server/projects/fetch-mirror';
import { gitLines } from '@/server/projects/git';
import { findCommit, knownCommits, pinCommit } from '@/server/projects/mirror-contents';
import type { Projects } from '@/server/projects/projects';
import type { ProjectMirror } from '@/server/projects/upstream';
import { TRANSFER_LIMIT_MS } from '@/server/projects/workspace-script';

export interface PullCommits {
  /** Where the pull request left its base branch. */
  baseCommit: string;
  /** The tip of that branch. */
  rulesCommit: string;
  headCommit: string;
}

const FETCH = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head'];

/** A forge keeps a fork's commits in the project's own repository too, so no other address is ever fetched. */
export async function fetchHead(
  { folder, remote, upstream }: ProjectMirror,
  { number, head }: Pull,
): Promise<void> {
  if (!remote) return;
  const source = await upstream.sourceOf(remote);
  const refs = [`+${head.ref}:refs/berth/pulls/${number}`];
  await readRemote(source, upstream, { folder, command: FETCH, refs, timeoutMs: TRANSFER_LIMIT_MS });
}

export async function fetchPull(projects: Projects, projectId: string, pull: Pull): Promise<PullCommits> {
  const mirror = projects.mirrorOf(projectId);
  const { folder } = mirror;
  try {
    await projects.fetch(projectId);
    await fetchHead(mirror, pull);
  } catch (error) {
    throw new ForgeError('unavailable', messageOf(error));
  }
  const [headCommit] = await knownCommits(folder, [pull.head.commit]);
  if (!headCommit)
    throw new ForgeError('unavailable', `The repository does not have the commit ${pull.head.commit} yet.`);
  const rulesCommit = await findCommit(folder, `refs/heads/${pull.base.branch}`);
  if (!rulesCommit) throw new Error(`The repository has no branch ${pull.base.branch}.`);
  const [baseCommit] = await gitLines(['merge-base', rulesCommit, headCommit], { folder }).catch(() => []);
  if (!baseCommit) throw new Error(`The pull request shares no history with ${pull.base.branch}.`);
  for (const commit of [headCommit, rulesCommit]) await pinCommit(folder, commit);
  return { baseCommit, rulesCommit, headCommit };
}
