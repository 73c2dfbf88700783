// Works out which sessions a webhook or a poll may be about, with few requests to the forge.
import type { Database } from '@/server/db/database';
import { type ForgeClient, hasFault, unlessMissing } from '@/server/features/forge';
import type { Hint, Subscriber } from '@/server/features/webhooks';
import { Refusal } from '@/server/platform/refusal';
import { plural } from '@/server/tools/wording';
import type { PullRequests } from './pull-requests';
import { type Followed, listFollowed } from './queries';

/** Some changes, such as a resolved thread, do not show in what a poll asks. */
const READ_ALL_MS = 15 * 60_000;
/** The forge's clock may be this far behind. */
const SKEW_MS = 5 * 60_000;

const isOpen = ({ state }: Followed): boolean => state === 'open' || state === 'draft';
const isUnread = ({ number, state }: Followed): boolean => number !== null && state === null;

/** In a project with no token each session is read as its owner, whose trouble is nobody else's. */
const isOwners = (error: unknown): boolean =>
  error instanceof Refusal && ['disabled', 'link_lapsed'].includes(error.code);

interface Polled {
  /** By the forge's clock. */
  since: string;
  allReadAt: number;
}

export function following(database: Database, pullRequests: PullRequests): Subscriber {
  const polled = new Map<string, Polled>();

  /** The first that has a token, if any has. */
  async function anyReader(followed: Followed[]): Promise<ForgeClient | undefined> {
    let found: ForgeClient | undefined;
    for (const { sessionId } of followed) {
      try {
        found = await pullRequests.readerOf(sessionId);
        if (found.forge.token) break;
      } catch (error) {
        if (!isOwners(error)) throw error;
        pullRequests.noteFailure(sessionId, error);
      }
    }
    return found;
  }

  /** A number that no session has may be one that somebody has just opened for a session's branch. */
  async function about(numbers: number[], followed: Followed[], client: ForgeClient): Promise<Followed[]> {
    const branches = new Set<string>();
    const unknown = numbers.filter((number) => !followed.some((each) => each.number === number));
    for (const number of followed.every(isOpen) ? [] : unknown) {
      const pull = await client.pull(number).catch(unlessMissing);
      if (pull && !pull.fork) branches.add(pull.head.branch);
    }
    return followed.filter(
      ({ number, branch }) => (number !== null && numbers.includes(number)) || branches.has(branch),
    );
  }

  /** What stops one reading for a cause that all share is thrown, so that the next poll makes up for it. */
  async function read(sessions: Followed[], signal: AbortSignal, keepTalk = false): Promise<number> {
    for (const { sessionId } of sessions) {
      signal.throwIfAborted();
      await pullRequests.refresh(sessionId, { keepTalk }).catch((error: unknown) => {
        if (!hasFault(error, 'not-found') && !hasFault(error, 'unprocessable') && !isOwners(error))
          throw error;
      });
    }
    return sessions.length;
  }

  async function poll(
    projectId: string,
    followed: Followed[],
    client: ForgeClient,
    signal: AbortSignal,
  ): Promise<void> {
    const last = polled.get(projectId);
    const now = Date.now();
    // After a long pause, far more may have changed than there are sessions.
    if (!last || now - last.allReadAt > 4 * READ_ALL_MS) {
      await read(
        followed.filter(({ state }) => state !== 'merged'),
        signal,
      );
      polled.set(projectId, { since: new Date(now - SKEW_MS).toISOString(), allReadAt: now });
      return;
    }
    const changed = await client.changedSince(last.since);
    const numbers = changed.flatMap(({ kind, number }) => (kind === 'pull' ? number : []));
    const touched = await about(numbers, followed, client);
    const others = followed.filter(
      (each) => !touched.includes(each) && (isOpen(each) || isUnread(each) || each.failed),
    );
    const readsAll = now - last.allReadAt > READ_ALL_MS;
    await read(touched, signal);
    await read(others, signal, !readsAll);
    const latest = changed.reduce(
      (time, { updatedAt }) => Math.max(time, Date.parse(updatedAt)),
      Date.parse(last.since),
    );
    polled.set(projectId, {
      since: new Date(latest).toISOString(),
      allReadAt: readsAll ? now : last.allReadAt,
    });
  }

  async function hear(
    hint: Hint,
    followed: Followed[],
    client: ForgeClient,
    signal: AbortSignal,
  ): Promise<number> {
    const { topic, pull, commit, branch } = hint;
    if (topic === 'checks') {
      const checked = followed.filter((each) => (commit ? each.headCommit === commit : isOpen(each)));
      return read(checked, signal, true);
    }
    if (pull !== undefined) return read(await about([pull], followed, client), signal);
    if (branch === undefined) return 0;
    for (const each of followed)
      if (isOpen(each) && each.base === branch) pullRequests.awaitConflicts(each.sessionId);
    return read(
      followed.filter((each) => each.number !== null && each.branch === branch),
      signal,
      true,
    );
  }

  return {
    name: 'Pull requests',
    topics: ['pull', 'comment', 'review', 'checks', 'branch'],
    wants: (projectId) => listFollowed(database, projectId, 1).length > 0,
    async hear(hint, signal) {
      const followed = listFollowed(database, hint.projectId);
      try {
        const client = await anyReader(followed);
        if (!client) return undefined;
        if (hint.topic === 'anything') {
          await poll(hint.projectId, followed, client, signal);
          return undefined;
        }
        const count = await hear(hint, followed, client, signal);
        return count > 0 ? `Brought ${plural(count, 'session')} up to date.` : undefined;
      } catch (error) {
        if (!signal.aborted)
          for (const { sessionId } of followed.filter(isOpen)) pullRequests.noteFailure(sessionId, error);
        throw error;
      }
    },
  };
}
