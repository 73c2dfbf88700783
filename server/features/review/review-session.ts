// The session in which a pull request is reviewed.
import { MAIN_AGENT } from '@/lib/protocol/events';
import { cutMiddle, headOf } from '@/lib/text/cut';
import { asMaterial } from '@/lib/text/material';
import { STEP_LIMIT } from '@/server/agent/step-limit';
import type { Core } from '@/server/feature';
import type { Pull } from '@/server/features/forge';
import { readHookSettings } from '@/server/features/hooks';
import { statusOf } from '@/server/log/activity';
import { SETTINGS_FILES } from '@/server/permissions/repository-layer';
import { orAbort } from '@/server/platform/abort';
import { prompt } from '@/server/platform/prompts';
import { sendCommits } from '@/server/projects/send-commits';
import { runScript } from '@/server/projects/workspace-script';
import type { Executor } from '@/server/sandbox/sandbox';
import type { FileSource } from '@/server/session/agent-files/file-source';
import type { Session } from '@/server/session/session';
import { type ChangedFile, describeFile } from './changes';
import { commitChanges } from './commit-changes';
import type { PullCommits } from './pull-commits';
import { MAX_STEPS, REVIEW_SOURCE } from './reviewer';
import { submittedIn } from './submit-review';

const TASK_ID = 'review-task';
const LISTING_CHARS = 20_000;
const DESCRIPTION_CHARS = 10_000;
const LIMIT_MINUTES = 60;

export const titleOf = (sign: string, { number, title }: Pull): string =>
  headOf(`Review of ${sign}${number}: ${title}`, 200);
export const isBriefed = (session: Session): boolean => session.log.hasMessage(TASK_ID);

export function commitsOf({ row: { baseCommit, origin } }: Session): PullCommits {
  if (!baseCommit || origin?.kind !== 'pull-request')
    throw new Error('The session does not review a pull request.');
  return { baseCommit, headCommit: origin.headCommit, rulesCommit: origin.rulesCommit };
}

/** Puts the pull request in the workspace, and gives the reviewer its task. */
export async function brief(
  { projects, agentFiles }: Pick<Core, 'projects' | 'agentFiles'>,
  session: Session,
  pull: Pull,
  signal: AbortSignal,
): Promise<void> {
  const { projectId, ref } = session.row;
  const { folder } = projects.mirrorOf(projectId);
  const commits = commitsOf(session);
  const { files } = await commitChanges(folder, commits.baseCommit, commits.headCommit).list();
  const trusted = await trustedPaths(await agentFiles.ofDefaultBranch(projectId), files);
  await checkOutPull(session.workspace, folder, commits, trusted);
  signal.throwIfAborted();

  const text = prompt('review/task', {
    number: pull.number,
    base: ref,
    baseCommit: commits.baseCommit,
    description: asMaterial(`${pull.title}\n\n${cutMiddle(pull.body, DESCRIPTION_CHARS)}`.trim()),
    count: files.length,
    lines: files.reduce((sum, { lines }) => sum + (lines ? lines.added + lines.removed : 0), 0),
    files: asMaterial(cutMiddle(files.map(describeFile).join('\n'), LISTING_CHARS)),
    trusted: trusted.join(', '),
  });
  session.log.append(MAIN_AGENT, [
    { type: 'message.queued', messageId: TASK_ID, text, source: REVIEW_SOURCE },
  ]);
  session.wake();
}

/** Resolves when the reviewer has rested with a review to post, and otherwise says why there is none. */
export async function untilReviewed(session: Session, signal: AbortSignal): Promise<void> {
  const limit = AbortSignal.timeout(LIMIT_MINUTES * 60_000);
  let unwatch: (() => void) | undefined;
  const rested = new Promise<void>((resolve, reject) => {
    const changed = (): void => {
      if (['idle', 'error'].includes(statusOf(session.log.activity))) resolve();
    };
    unwatch = session.watch({ changed, closed: () => reject(new Error('Its session was closed.')) });
    changed();
  });
  try {
    await orAbort(orAbort(rested, limit), signal);
  } catch (error) {
    if (error !== limit.reason) throw error;
    await session.stop();
    throw new Error(`It was stopped after ${LIMIT_MINUTES} minutes.`, { cause: error });
  } finally {
    unwatch?.();
  }

  const events = session.log.eventsOf(MAIN_AGENT);
  const end = events.findLast((event) => event.type === 'turn.ended');
  if (end?.outcome === 'interrupted') throw new Error('It was stopped.');
  if (submittedIn(events)) return;
  const outOfSteps = events.some((event) => event.type === 'reminder.added' && event.kind === STEP_LIMIT);
  const how = outOfSteps ? `used its ${MAX_STEPS} steps` : 'ended';
  throw new Error(end?.error?.message ?? `The agent ${how} without submitting a review.`);
}

// Puts a pull request in its session's workspace, but for the files that steer the reviewer.

/** What hooks and skills read from the workspace, and so must not be the pull request's. */
async function trustedPaths(defaultBranch: FileSource, changed: ChangedFile[]): Promise<string[]> {
  const { hooks } = readHookSettings((await defaultBranch.read(SETTINGS_FILES)).files);
  const words = hooks.flatMap(
    ({ command, args = [] }) => [command, ...args].join(' ').match(/[^\s"'`;&|<>()=]+/g) ?? [],
  );
  const paths = changed.flatMap(({ path, oldPath }) => (oldPath ? [path, oldPath] : [path]));
  const named = paths.filter((path) => words.some((word) => `/${word}`.endsWith(`/${path}`)));
  return ['.claude', ...named];
}

const SCRIPT = `
set -f
export GIT_LFS_SKIP_SMUDGE=1 GIT_LITERAL_PATHSPECS=1
git reset --quiet --hard "$HEAD_COMMIT" --
for path in $TRUSTED; do
  git rm --quiet -rf --ignore-unmatch -- "$path"
  if git rev-parse --quiet --verify "$RULES_COMMIT:$path" >/dev/null; then git checkout --quiet "$RULES_COMMIT" -- "$path"; fi
done`;

/**
 * Moves a workspace from the base to the pull request. Since the session began at the base, the server has
 * followed only the base's submodules and large-file settings.
 */
async function checkOutPull(
  workspace: Executor,
  folder: string,
  { baseCommit, rulesCommit, headCommit }: PullCommits,
  trusted: string[],
): Promise<void> {
  for (const commit of [rulesCommit, headCommit])
    await sendCommits(workspace, { folder, commit, has: [baseCommit] });
  await runScript(workspace, {
    text: SCRIPT,
    env: { HEAD_COMMIT: headCommit, RULES_COMMIT: rulesCommit, TRUSTED: trusted.join(' ') },
    failure: 'The pull request could not be checked out.',
  });
}
