// Gives a workspace back the repository, or all that it has lost, from the mirror and the server's checkpoints.
import {
  checkVolume,
  FORKED_REF,
  findPosition,
  headsOf,
  REBUILD_MARK,
  RECOVERY_MARK,
  UPDATED_BASE_REF,
} from '@/lib/executor/checkpoints';
import { STATE_FOLDER } from '@/lib/executor/operation';
import { messageOf } from '@/lib/protocol/errors';
import { findUser } from '@/server/db/users';
import { newId } from '@/server/platform/ids';
import { notFound } from '@/server/platform/refusal';
import { checkOut, tryLargeFiles } from '@/server/projects/check-out';
import { findCommit, knownCommits } from '@/server/projects/mirror-contents';
import { sendCommits } from '@/server/projects/send-commits';
import { bringSubmodules } from '@/server/projects/submodules/check-out';
import { runScript } from '@/server/projects/workspace-script';
import { type Executor, SandboxError } from '@/server/sandbox/sandbox';
import type { Session } from '@/server/session/session';
import type { CheckpointFiles, CheckpointServices } from './checkpoint-files';

const SET_ASIDE = `${STATE_FOLDER}/replaced`;

// Whatever stands in the place of the repository may hold somebody's commits, unless an earlier try made it.
const BEGIN = `
mkdir -p ${STATE_FOLDER}
if [ ! -e ${REBUILD_MARK} ] && [ -e .git ]; then mkdir -p "$ASIDE"; mv .git "$ASIDE/git"; fi
touch ${REBUILD_MARK}
`;

// A submodule's repository was inside the lost one, and git stumbles over the files that are left of it.
const MOVE = `
if [ -n "$HEAD" ]; then git update-ref HEAD "$HEAD"; git read-tree --reset HEAD; fi
if [ -n "$BASE" ]; then git update-ref ${UPDATED_BASE_REF} "$BASE"; fi
if [ -n "$FORKED" ]; then git update-ref ${FORKED_REF} "$FORKED"; fi
if [ -n "$PUSHED" ]; then git update-ref "refs/remotes/origin/$BRANCH" "$PUSHED"; fi
git ls-files --stage -z | sed -z -n 's/^160000 [^\\t]*\\t//p' | while IFS= read -r -d '' path; do
  if [ -f "./$path/.git" ] && ! git -C "./$path" rev-parse 2>/dev/null; then
    mkdir -p "$ASIDE/files/$path"; mv -T "./$path" "$ASIDE/files/$path"
  fi
done
`;

const run = (executor: Executor, text: string, env?: Record<string, string>): Promise<void> =>
  runScript(executor, { text, env, failure: 'git failed in the workspace.' });

function tell(session: Session, lines: string[]): void {
  if (!session.closed) session.log.notify('warning', lines.join('\n'));
}

/** Does nothing if the repository is there. The files stay as they are. */
export async function mendRepository(
  services: CheckpointServices,
  session: Session,
  files: CheckpointFiles,
  executor: Executor,
): Promise<void> {
  if ((await executor.call(findPosition, { start: session.row.baseCommit })).position) return;
  tell(session, await rebuild(services, session, files, executor));
}

/** Gives the lines for the chat. */
async function rebuild(
  { database, projects }: CheckpointServices,
  session: Session,
  { store }: CheckpointFiles,
  executor: Executor,
): Promise<string[]> {
  const { id: sessionId, projectId, ownerId, ref, baseCommit: start, branch, branchCommit } = session.row;
  const mirror = projects.mirrorOf(projectId);
  const author = findUser(database, ownerId);
  if (!author) throw notFound('user');
  const ASIDE = `${SET_ASIDE}/${newId()}`;
  await run(executor, BEGIN, { ASIDE });
  try {
    await checkOut(executor, mirror, {
      sessionId,
      projectId,
      ref,
      commit: start,
      branch,
      branchCommit,
      author,
      keepFiles: true,
    });
    await store.settled();
    const position = await store.positionUpTo();
    const named = position ? [...headsOf(position), position.base ?? ''] : [];
    const kept = position ? await knownCommits(store.folder, named) : [];
    const ifKept = (commit?: string | null): string | undefined => kept.find((each) => each === commit);
    const has = start ? [start] : [];
    const send = async (folder: string, commit: string): Promise<void> => {
      await sendCommits(executor, { folder, commit, has });
      has.push(commit);
    };
    for (const commit of kept) await send(store.folder, commit);
    const forked = await store.forked();
    if (forked) await send(mirror.folder, forked);
    const pushed = await findCommit(mirror.folder, `refs/heads/${branch}`);
    if (pushed) await send(mirror.folder, pushed);

    const base = ifKept(position?.base) ?? start;
    const head = ifKept(position?.head) ?? (base === start ? (branchCommit ?? base) : base);
    const env = {
      HEAD: head ?? '',
      BASE: base === start ? '' : (base ?? ''),
      FORKED: forked ?? '',
      PUSHED: pushed ?? '',
      BRANCH: branch,
    };
    await run(executor, MOVE, { ...env, ASIDE });
    const problems: string[] = [];
    for (const commit of [branchCommit, branchCommit && base === start ? null : base].flatMap(
      (each) => each ?? [],
    ))
      problems.push(
        ...(await tryLargeFiles(executor, mirror, commit)),
        ...(await bringSubmodules(executor, mirror, commit)),
      );
    await run(executor, `rm ${REBUILD_MARK}`);
    const at = head ? `, at the commit ${head.slice(0, 8)}` : '';
    return [
      `The workspace's repository was gone, and has been rebuilt${at}. Stashes and other branches are not in it.`,
      ...problems,
    ];
  } catch (error) {
    // The files can do without it, and the next rewind tries again.
    await run(executor, `rm -rf .git ${REBUILD_MARK}`);
    return [`The workspace's repository is gone, and could not be rebuilt. ${messageOf(error)}`];
  }
}

/** A workspace that is found empty comes back from its last checkpoint. Nothing else may use it meanwhile. */
export async function recoverIfLost(
  services: CheckpointServices,
  session: Session,
  files: CheckpointFiles,
  sandbox: Executor,
): Promise<void> {
  if (!(await sandbox.call(checkVolume, {})).lost) return;
  const lost = "The workspace's files were lost.";
  try {
    await run(sandbox, `mkdir -p ${STATE_FOLDER}; touch ${RECOVERY_MARK}`);
    const lines = await rebuild(services, session, files, sandbox);
    const id = await files.store.latestWithFiles();
    await (id ? files.restore(sandbox, id) : run(sandbox, 'git reset --quiet --hard'));
    const outcome = id
      ? 'They have been brought back from the last checkpoint, without ignored folders and whatever changed after it.'
      : 'There was no checkpoint, so it has been cloned again.';
    tell(session, [`${lost} ${outcome}`, ...lines]);
  } catch (error) {
    if (error instanceof SandboxError) throw error;
    tell(session, [`${lost} They could not be brought back. ${messageOf(error)}`]);
  }
  await run(sandbox, `rm -f ${RECOVERY_MARK}`);
}
