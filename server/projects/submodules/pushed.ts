import { messageOf } from '@/lib/protocol/errors';
import { Refusal } from '@/server/platform/refusal';
import type { Outgoing } from '@/server/projects/bundle';
import { gitLines } from '@/server/projects/git';
import { knownCommits } from '@/server/projects/mirror-contents';
import type { ProjectMirror } from '@/server/projects/upstream';
import { gitlinksIn, type Submodule, submodulesIn } from './listing';
import { submoduleMirror } from './mirror';

/** Why others could not check out this commit of the submodule, if they could not. */
async function obstacleTo(
  parent: ProjectMirror,
  submodule: Submodule | undefined,
  id: string,
): Promise<string | undefined> {
  if (!submodule) return 'is a git repository that .gitmodules does not name. Remove it, or its .git folder.';
  try {
    const mirror = await submoduleMirror(parent, submodule);
    await mirror.fetch();
    const { folder, remote } = mirror;
    const holding = ['for-each-ref', '--count=1', `--contains=${id}`, 'refs/heads', 'refs/tags'];
    if ((await knownCommits(folder, [id])).length > 0 && (await gitLines(holding, { folder })).length > 0)
      return undefined;
    return (
      `is at ${id.slice(0, 8)}, which no branch or tag of ${remote.url} has. Berth pushes no submodules: ` +
      'get that commit there, or move the submodule back.'
    );
  } catch (error) {
    return `is at a new commit, which could not be looked up. ${messageOf(error)}`;
  }
}

/** Refuses a commit, in the repository `folder`, that has moved a submodule to where nobody else can follow. */
export async function requirePushedSubmodules(
  mirror: ProjectMirror,
  folder: string,
  { commit, shared }: Outgoing,
): Promise<void> {
  const links = await gitlinksIn(folder, commit);
  if (links.size === 0) return;
  for (const earlier of await knownCommits(mirror.folder, shared)) {
    for (const [path, id] of await gitlinksIn(folder, earlier))
      if (links.get(path) === id) links.delete(path);
  }
  const submodules = await submodulesIn(folder, commit);
  for (const [path, id] of links) {
    const obstacle = await obstacleTo(
      mirror,
      submodules.find((named) => named.path === path),
      id,
    );
    if (obstacle) throw new Refusal(409, 'unpushed_submodule', `Nothing was pushed. ${path} ${obstacle}`);
  }
}
