// Each submodule has a mirror inside its parent's, which goes when the project does.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '@/server/platform/refusal';
import { copyFromMirror, fetchMirror, initMirror } from '@/server/projects/fetch-mirror';
import { findCommit, knownCommits, pinCommit } from '@/server/projects/mirror-contents';
import { Refreshes } from '@/server/projects/refreshes';
import { gitAgainst } from '@/server/projects/transport';
import { type Mirror, type ProjectMirror, withoutCredential } from '@/server/projects/upstream';
import { TRANSFER_LIMIT_MS } from '@/server/projects/workspace-script';
import { gitlinksIn, remoteOf, type Submodule, submodulesIn } from './listing';

export interface SubmoduleMirror extends Required<Mirror> {
  /** The commit at which the default branch has it, if it does. */
  trustedCommit?: string;
  fetch(): Promise<void>;
}

export type Parent = ProjectMirror | SubmoduleMirror;

const refreshes = new Map<string, Refreshes>();

export async function obtain(mirror: SubmoduleMirror, commit: string): Promise<void> {
  const { folder, remote, upstream } = mirror;
  const isThere = async (): Promise<boolean> =>
    existsSync(folder) && (await knownCommits(folder, [commit])).length > 0;
  if (await isThere()) return;
  await mirror.fetch();
  if (await isThere()) return;
  // Most hosts also serve a commit that is on no branch, such as a pull request's.
  const request = { folder, command: ['fetch', '--no-tags'], refs: [commit], timeoutMs: TRANSFER_LIMIT_MS };
  await gitAgainst(await upstream.sourceOf(remote), upstream, request).catch(() => {
    throw new Error(`${remote.url} has no commit ${commit.slice(0, 8)}.`);
  });
  await pinCommit(folder, commit);
}

/**
 * Any branch can name any repository that the credential opens, and any folder of the server. So only those count
 * that the default branch has, also within its submodules. Gives the commit that it has this one at.
 */
async function trustedCommitOf(parent: Parent, { url }: Submodule): Promise<string | undefined> {
  const { folder } = parent;
  const isProject = 'defaultBranch' in parent;
  const commit = isProject
    ? await findCommit(folder, `refs/heads/${parent.defaultBranch}`)
    : parent.trustedCommit;
  if (!commit) return undefined;
  if (!isProject) await obtain(parent, commit);
  const named = (await submodulesIn(folder, commit)).find((each) => each.url === url);
  return named && (await gitlinksIn(folder, commit)).get(named.path);
}

export async function submoduleMirror(parent: Parent, submodule: Submodule): Promise<SubmoduleMirror> {
  const trustedCommit = await trustedCommitOf(parent, submodule);
  const upstream = trustedCommit ? parent.upstream : withoutCredential(parent.upstream);
  const remote = remoteOf(submodule, { remote: parent.remote, upstream });
  if (remote.protocol === 'file' && !(trustedCommit && parent.remote?.protocol === 'file')) {
    const message =
      'It is a folder on the server, which only the default branch of a folder project may name.';
    throw new Refusal(409, 'bad_git_url', message);
  }
  // Apart, so that what the credential once fetched is not handed out without it.
  const folder = join(
    parent.folder,
    trustedCommit ? 'modules' : 'public-modules',
    createHash('sha256').update(remote.url).digest('hex').slice(0, 32),
  );
  const queue =
    refreshes.get(folder) ??
    new Refreshes(async () => {
      const source = await upstream.sourceOf(remote);
      await mkdir(folder, { recursive: true });
      await initMirror(folder);
      // SSH reaches only the project's own host, whose key is pinned already.
      await copyFromMirror(parent.folder, folder, ['known_hosts']);
      await fetchMirror({ folder, source, signal: upstream.signal }, upstream);
    });
  refreshes.set(folder, queue);
  const fetch = (): Promise<void> =>
    queue.request().catch((error: unknown) => {
      if (trustedCommit || !(error instanceof Refusal && error.code === 'credential_refused')) throw error;
      const message = `${remote.url} asks for authentication. Only submodules that the default branch has get the project's credential.`;
      throw new Refusal(409, error.code, message);
    });
  return { folder, remote, upstream, trustedCommit, fetch };
}
