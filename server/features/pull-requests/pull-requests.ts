// Keeps what the forge says of each session's pull request, so that showing it needs neither the forge nor a sandbox.
import { type Author, authorOf } from '@/lib/protocol/accounts';
import { messageOf } from '@/lib/protocol/errors';
import { FORGES } from '@/lib/protocol/forge';
import { isOpen, type PullRequestStatus, type SessionPullRequest } from '@/lib/protocol/pull-requests';
import { upsert } from '@/server/db/database';
import { findSession, type SessionRow } from '@/server/db/sessions';
import { findUser } from '@/server/db/users';
import type { Core } from '@/server/feature';
import {
  type Check,
  findPullRequest,
  type ForgeClient,
  forgeClient,
  forgeOf,
  forgetPullRequest,
  requireForge,
  savePullRequest,
} from '@/server/features/forge';
import type { ForgeAccounts } from '@/server/features/forge-accounts';
import { recordAction } from '@/server/features/publishing';
import { Listeners } from '@/server/platform/listeners';
import { logger } from '@/server/platform/logger';
import { notFound, Refusal } from '@/server/platform/refusal';
import { findCommit } from '@/server/projects/mirror-contents';
import { scannerFor } from '@/server/secrets/scanner';
import { logExcerpt } from './ci-log';
import { tryMerge } from './conflicts';
import { findState, listFollowed } from './queries';
import { asStored, findPull, readState, readTalk } from './reading';
import { pullRequestStates } from './tables';

/** A forge works out conflicts after the event, and sends no word when it has. */
const CONFLICTS_MS = 5000;
const FAILED_LOG_CHARS = 6000;

export interface PullRequestChange {
  session: SessionRow;
  /** It may have another number. */
  before?: SessionPullRequest;
  now: SessionPullRequest;
}

type ReadyGuard = (session: SessionRow, headCommit: string) => string | undefined;

export function nameOf({ forge, number }: Pick<SessionPullRequest, 'forge' | 'number'>): string {
  return `${FORGES[forge].request} ${FORGES[forge].sign}${number}`;
}

export class PullRequests {
  readonly #changes = new Listeners<PullRequestChange>();
  readonly #guards: ReadyGuard[] = [];
  /** Each session's last reading. They take turns, so that an old answer never replaces a newer one. */
  readonly #readings = new Map<string, Promise<unknown>>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  #stopped = false;

  constructor(
    private readonly core: Core,
    private readonly accounts: ForgeAccounts,
    /** Call it when a guard's answer may have changed, so that open pages ask again. */
    readonly announce: (sessionId: string) => void,
  ) {}

  /** As it was last read. */
  of(sessionId: string): SessionPullRequest | undefined {
    return findState(this.core.database, sessionId)?.state ?? undefined;
  }

  /** Those that are not archived. */
  sessionsOf(projectId: string, number: number): string[] {
    return listFollowed(this.core.database, projectId).flatMap((each) =>
      each.number === number ? each.sessionId : [],
    );
  }

  /** Hears of each change once it is stored. A kill can come between the two, so look at `of` at boot too. */
  subscribe(listener: (change: PullRequestChange) => void): () => void {
    return this.#changes.subscribe((change) => {
      try {
        listener(change);
      } catch (error) {
        logger.error({ err: error }, 'A feature failed to follow a pull request');
      }
    });
  }

  /** The guard gives the reason why a draft at that commit may not be marked ready. */
  guardReady(guard: ReadyGuard): void {
    this.#guards.push(guard);
  }

  statusOf(session: SessionRow): PullRequestStatus {
    const { state = null, error } = findState(this.core.database, session.id) ?? {};
    const notReady = state?.state === 'draft' ? this.#obstacleToReady(session, state) : undefined;
    return { pullRequest: state, error: error ?? undefined, notReady };
  }

  /**
   * Reads the forge now, and gives the pull request with its texts whole. A failure is stored too, for the page.
   * `keepTalk` spares the requests for reviews and comments, where these are known not to have changed.
   */
  refresh(sessionId: string, { keepTalk = false } = {}): Promise<SessionPullRequest | undefined> {
    const before = this.#readings.get(sessionId) ?? Promise.resolve();
    const reading = before.then(() => this.#read(sessionId, keepTalk));
    const ended: Promise<unknown> = reading
      .catch(() => undefined)
      .then(() => this.#readings.get(sessionId) === ended && this.#readings.delete(sessionId));
    this.#readings.set(sessionId, ended);
    return reading;
  }

  /** For callers that do not need the answer. It never rejects. */
  async refreshQuietly(sessionId: string, options?: { keepTalk: boolean }): Promise<void> {
    await this.refresh(sessionId, options).catch((error: unknown) => {
      if (!(error instanceof Refusal) && !this.#stopped)
        logger.error({ err: error }, 'A pull request could not be read');
    });
  }

  /** Begins to follow a session that got its branch or its pull request in some other way than a push from here. */
  async discover({ id, projectId, branch, origin }: SessionRow): Promise<void> {
    const { database, projects } = this.core;
    if (origin || findState(database, id) || !forgeOf(this.core, projectId)) return;
    const { folder } = projects.mirrorOf(projectId);
    if (findPullRequest(database, id) ?? (await findCommit(folder, `refs/heads/${branch}`)))
      await this.refreshQuietly(id);
  }

  /** Reads again in a moment, when the forge should know whether the branches now conflict. */
  awaitConflicts(sessionId: string): void {
    if (this.#stopped) return;
    clearTimeout(this.#timers.get(sessionId));
    const read = (): void => {
      this.#timers.delete(sessionId);
      void this.refreshQuietly(sessionId, { keepTalk: true });
    };
    this.#timers.set(sessionId, setTimeout(read, CONFLICTS_MS));
  }

  /** Shows, beside what was last read, why nothing newer is known. */
  noteFailure(sessionId: string, error: unknown): void {
    this.#store(sessionId, this.of(sessionId), messageOf(error));
  }

  async markReady(session: SessionRow, person: Author): Promise<void> {
    const pull = await this.refresh(session.id);
    if (!pull) throw new Refusal(409, 'no_pull_request', 'This session has no pull request.');
    if (!isOpen(pull)) throw new Refusal(409, 'pull_request_closed', `The ${nameOf(pull)} is ${pull.state}.`);
    if (pull.state !== 'draft') return;
    const obstacle = this.#obstacleToReady(session, pull);
    if (obstacle) throw new Refusal(409, 'not_ready', obstacle);
    const client = await this.clientFor(session.projectId, person);
    await client.setDraft(pull.number, false);
    recordAction(this.core, session, person, {
      action: 'request.readied',
      subject: pull.url,
      details: { commit: pull.headCommit, login: client.forge.login },
      told: `marked ${nameOf(pull)} ready for review.`,
    });
    await this.refreshQuietly(session.id);
  }

  /** The telling parts of a check's log, masked but not framed, or a sentence on why there is none. */
  async failedLog(session: SessionRow, check: Check): Promise<string> {
    const client = await this.readerOf(session.id);
    const log = await logExcerpt(client, scannerFor(this.core, session.projectId), check, {
      room: FAILED_LOG_CHARS,
    });
    return log?.text ?? 'The forge keeps no log of this check.';
  }

  /** With the person's own account if they have linked one, and otherwise with the project's token. */
  async clientFor(projectId: string, person: Author): Promise<ForgeClient> {
    const shared = await requireForge(this.core, projectId);
    const { forge = shared } = await this.accounts.actorFor(projectId, person);
    return forgeClient(this.core, projectId, forge);
  }

  /** For what nobody asked for. The owner's account serves only in a project that has no token. */
  async readerOf(sessionId: string): Promise<ForgeClient> {
    const { database } = this.core;
    const session = findSession(database, sessionId);
    if (!session) throw notFound('session');
    const { projectId, ownerId } = session;
    const forge = await requireForge(this.core, projectId);
    const owner = forge.token ? undefined : findUser(database, ownerId);
    return owner ? this.clientFor(projectId, authorOf(owner)) : forgeClient(this.core, projectId, forge);
  }

  /** A reading that is under way stores nothing afterwards. */
  stop(): void {
    this.#stopped = true;
    for (const timer of this.#timers.values()) clearTimeout(timer);
  }

  #obstacleToReady(session: SessionRow, { headCommit }: SessionPullRequest): string | undefined {
    return this.#guards.map((guard) => guard(session, headCommit)).find(Boolean);
  }

  async #read(sessionId: string, keepTalk: boolean): Promise<SessionPullRequest | undefined> {
    const { database } = this.core;
    const session = this.#stopped ? undefined : findSession(database, sessionId);
    // A review's session has a pull request's code, but not its branch.
    if (!session || session.origin) return undefined;
    const before = this.of(sessionId);
    const link = findPullRequest(database, sessionId);
    try {
      const client = await this.readerOf(sessionId);
      const pull = await findPull(
        client,
        session,
        link && { ...link, checked: link.number === before?.number },
      );
      const kept = keepTalk && before && before.number === pull?.number ? before : undefined;
      const now = pull && (await readState(client, pull, kept ?? (await readTalk(client, pull.number))));
      if (now?.forge === 'gitea' && now.state === 'draft')
        now.conflicts ??= await tryMerge(this.core.projects, session.projectId, client, now);
      if (this.#stopped || !findSession(database, sessionId)) return now;
      // One that was opened meanwhile is newer than this reading, and has its own to follow.
      if (findPullRequest(database, sessionId)?.number === link?.number) this.#accept(sessionId, before, now);
      return now;
    } catch (error) {
      if (error instanceof Refusal) this.noteFailure(sessionId, error);
      throw error;
    }
  }

  #accept(
    sessionId: string,
    before: SessionPullRequest | undefined,
    read: SessionPullRequest | undefined,
  ): void {
    const { database } = this.core;
    const now = read && asStored(read);
    database.transaction(() => {
      if (!now) forgetPullRequest(database, sessionId);
      else if (now.number !== findPullRequest(database, sessionId)?.number)
        savePullRequest(database, sessionId, { number: now.number, url: now.url });
      this.#store(sessionId, now, null);
    });
    const session = findSession(database, sessionId);
    if (!now || !session || isSame(before, now)) return;
    if (isOpen(now) && now.conflicts === undefined) this.awaitConflicts(sessionId);
    // Publish goes by the mirror, and would not offer to push a branch that it still has.
    if (now.branchDeleted && !before?.branchDeleted && now.state !== 'merged')
      void this.core.projects.refresh(session.projectId);
    this.#changes.announce({ session, before, now });
  }

  /** A write makes every open page ask again, so an unchanged answer is not written. */
  #store(sessionId: string, state: SessionPullRequest | undefined, error: string | null): void {
    const { database } = this.core;
    if (this.#stopped || !findSession(database, sessionId)) return;
    const row = { sessionId, state: state ?? null, error };
    if (!isSame(findState(database, sessionId), row)) upsert(database, pullRequestStates, row);
  }
}

const isSame = (one: unknown, other: unknown): boolean => JSON.stringify(one) === JSON.stringify(other);
