// Archives a session whose pull request was merged, once: one that is restored or kept stays.
import { messageOf } from '@/lib/protocol/errors';
import { MAIN_AGENT } from '@/lib/protocol/events';
import type { SessionPullRequest } from '@/lib/protocol/pull-requests';
import { findSession, type SessionRow } from '@/server/db/sessions';
import { archiveSession } from '@/server/features/archiving';
import { branchStatusOf } from '@/server/features/publishing';
import { fetchHead } from '@/server/features/review';
import { Refusal } from '@/server/platform/refusal';
import { countBeyond, knownCommits } from '@/server/projects/mirror-contents';
import { doneKeys, lastRestoredAt, markDone } from './queries';
import { type FollowUpServices, isBusy, type Progress } from './rounds';

const keyOf = ({ number }: SessionPullRequest): string => `${number}/merged`;

export function awaitsArchive({ database }: FollowUpServices, id: string, pull: SessionPullRequest): boolean {
  return pull.state === 'merged' && !doneKeys(database, id).has(keyOf(pull));
}

export function leaveUnarchived({ database }: FollowUpServices, id: string, pull: SessionPullRequest): void {
  markDone(database, id, [keyOf(pull)]);
}

/** An archived session's pull request is not read, so its merge is heard of only after a restore. */
async function isRestoredSince(
  { database, pullRequests }: FollowUpServices,
  id: string,
  { number }: SessionPullRequest,
): Promise<boolean> {
  const restoredAt = lastRestoredAt(database, id);
  if (!restoredAt) return false;
  const { updatedAt } = await (await pullRequests.readerOf(id)).pull(number);
  return Date.parse(restoredAt) > Date.parse(updatedAt);
}

export async function archiveMerged(
  services: FollowUpServices,
  id: string,
  pull: SessionPullRequest,
  signal: AbortSignal,
): Promise<Progress> {
  const { database, sessions } = services;
  const tellOnce = (key: string, level: 'info' | 'warning', text: string): void => {
    if (doneKeys(database, id).has(key)) return;
    const notice = { type: 'notice.posted', level, text: `#${pull.number} was merged. ${text}` } as const;
    sessions.get(id).log.appendWith(() => markDone(database, id, [key]), [[MAIN_AGENT, notice]]);
  };
  const keep = (why: string): void =>
    tellOnce(keyOf(pull), 'warning', `The session was not archived, because ${why}`);

  if (await isRestoredSince(services, id, pull)) {
    leaveUnarchived(services, id, pull);
    return 'done';
  }
  // A killed server may have left an archive half made.
  await sessions.get(id).workspace.settled();
  const { row } = sessions.get(id);
  if (isBusy(row)) {
    tellOnce(
      `${keyOf(pull)}/waiting`,
      'info',
      'The session will be archived after this turn, unless it has unpublished work.',
    );
    return 'busy';
  }
  try {
    const unpublished = row.archivedAt ? [] : await unpublishedIn(services, row, pull);
    signal.throwIfAborted();
    // Its agent may have made more since that was looked at.
    if (findSession(database, id)?.updatedAt !== row.updatedAt)
      return await archiveMerged(services, id, pull, signal);
    if (unpublished.length > 0) keep(`it has ${new Intl.ListFormat('en-GB').format(unpublished)}.`);
    else await archiveSession(services, row, { id: 'merge', name: `The merge of #${pull.number}` });
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Refusal && ['busy', 'agent_working'].includes(error.code)) throw error;
    keep(`of an error: ${messageOf(error)}`);
  }
  markDone(database, id, [keyOf(pull)]);
  return 'done';
}

async function unpublishedIn(
  services: FollowUpServices,
  row: SessionRow,
  pull: SessionPullRequest,
): Promise<string[]> {
  const { projects, sessions } = services;
  await projects.refresh(row.projectId);
  const status = await branchStatusOf(sessions.get(row.id).workspace, projects.mirrorOf(row.projectId), row);
  const { uncommitted, inWorktrees, setAside, unpushed, head } = status;
  const hasMore = unpushed > 0 && head !== null && !(await isInPull(services, row, pull, head));
  const files = uncommitted + inWorktrees;
  return [
    files > 0 && `uncommitted changes in ${files === 1 ? 'a file' : `${files} files`}`,
    hasMore && 'commits that the pull request does not have',
    setAside > 0 && 'a stash, or commits on another branch',
  ].filter((reason) => reason !== false);
}

/** After a squash or a rebase no branch has the session's commits, but the pull request's own ref does. */
async function isInPull(
  services: FollowUpServices,
  { id, projectId }: SessionRow,
  pull: SessionPullRequest,
  commit: string,
): Promise<boolean> {
  if (commit === pull.headCommit) return true;
  const mirror = services.projects.mirrorOf(projectId);
  const client = await services.pullRequests.readerOf(id);
  await fetchHead(mirror, await client.pull(pull.number));
  const known = await knownCommits(mirror.folder, [commit]);
  return known.length > 0 && (await countBeyond(mirror.folder, commit, [pull.headCommit])) === 0;
}
