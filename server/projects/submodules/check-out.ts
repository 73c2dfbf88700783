import { posix } from 'node:path';
import { messageOf } from '@/lib/protocol/errors';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { bringLargeFiles } from '@/server/projects/lfs/large-files';
import { describeCommit } from '@/server/projects/mirror-contents';
import { sendCommits } from '@/server/projects/send-commits';
import type { ProjectMirror } from '@/server/projects/upstream';
import { readScript, runScript } from '@/server/projects/workspace-script';
import type { Executor } from '@/server/sandbox/sandbox';
import { gitlinksIn, submodulesIn } from './listing';
import { obtain, type Parent, submoduleMirror } from './mirror';

const MAX_SUBMODULES = 200;

// Prints the commit that it is at. After a merge the index may keep another commit than the one that came.
const PREPARE = `
cd "$PARENT"
[ "$(git rev-parse --quiet --verify ":0:$SUBMODULE")" = "$COMMIT" ] || { echo kept; exit; }
if [ ! -e "./$SUBMODULE/.git" ]; then
  git init --quiet -- "$SUBMODULE"
  git -C "./$SUBMODULE" config remote.origin.url "$URL"
  for key in user.name user.email; do git -C "./$SUBMODULE" config $key "$(git config $key)"; done
fi
git -C "./$SUBMODULE" rev-parse --quiet --verify HEAD || true
`;

const MOVE = `
cd "$PARENT"
GIT_LFS_SKIP_SMUDGE=1 git -C "./$SUBMODULE" checkout --quiet --detach "$COMMIT"
git config "submodule.$NAME.url" "$URL"
git config "submodule.$NAME.active" true
git --literal-pathspecs submodule --quiet absorbgitdirs -- "./$SUBMODULE"
`;

/** Brings each submodule of a commit into the workspace, with its own. Gives a line for each that failed. */
export async function bringSubmodules(
  executor: Executor,
  project: ProjectMirror,
  tip: string,
): Promise<string[]> {
  const problems: string[] = [];
  const parents: { parent: Parent; commit: string; folder: string }[] = [
    { parent: project, commit: tip, folder: WORKSPACE },
  ];
  let count = 0;
  for (const { parent, commit, folder } of parents) {
    // The prompt needs this too, so asking costs nothing.
    const overview = await describeCommit(parent.folder, commit).catch(() => undefined);
    if (overview && !overview.names.includes('.gitmodules')) continue;
    const submodules = await submodulesIn(parent.folder, commit);
    const links = submodules.length > 0 ? await gitlinksIn(parent.folder, commit) : undefined;
    for (const submodule of submodules) {
      const id = links?.get(submodule.path);
      if (!id || submodule.skipped) continue;
      if (++count > MAX_SUBMODULES)
        return [...problems, `Only ${MAX_SUBMODULES} submodules are checked out.`];
      const into = posix.join(folder, submodule.path);
      try {
        const mirror = await submoduleMirror(parent, submodule);
        await obtain(mirror, id);
        const env = {
          PARENT: folder,
          SUBMODULE: submodule.path,
          NAME: submodule.name,
          URL: mirror.remote.url,
          COMMIT: id,
        };
        const script = { env, failure: 'git failed in the workspace.' };
        const at = (await readScript(executor, { ...script, text: PREPARE })).trim();
        if (at === 'kept') continue;
        await sendCommits(executor, { folder: mirror.folder, commit: id, has: [at], into });
        if (at !== id) await runScript(executor, { ...script, text: MOVE });
        parents.push({ parent: mirror, commit: id, folder: into });
        await bringLargeFiles(executor, mirror, id, into);
      } catch (error) {
        problems.push(
          `The submodule ${posix.relative(WORKSPACE, into)} is not checked out whole. ${messageOf(error)}`,
        );
      }
    }
  }
  return problems;
}
