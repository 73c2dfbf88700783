// Keeps the forge in step with the stored proofs: a status on each pushed commit, and one comment on its pull request.
// Each round reads both sides anew, so a repeat changes nothing and an older proof cannot replace a newer one.
import { setTimeout as delay } from 'node:timers/promises';
import { eq } from 'drizzle-orm';
import pLimit, { type LimitFunction } from 'p-limit';
import { messageOf } from '@/lib/protocol/errors';
import { type Proof, PROOF_STATUS, shortCommit, summaryOf } from '@/lib/protocol/proofs';
import { headOf } from '@/lib/text/cut';
import { findSession, type SessionRow } from '@/server/db/sessions';
import { findUser } from '@/server/db/users';
import type { Core } from '@/server/feature';
import {
  type Forge,
  type ForgeClient,
  ForgeError,
  forgeClient,
  forgeOf,
  type Pull,
} from '@/server/features/forge';
import type { ForgeAccounts } from '@/server/features/forge-accounts';
import { orAbort } from '@/server/platform/abort';
import { scannerFor } from '@/server/secrets/scanner';
import { commentOn, sectionOn } from './markdown';
import {
  lastOfBranch,
  type ProofRow,
  proofsOfCommit,
  toProof,
  unreportedProofs,
  updateProof,
} from './queries';
import { readiedPulls } from './tables';

const COMMENT_KEY = 'proof';
const STATUS_CHARS = 140;
const PATIENCE_MS = 5000;
const FIRST_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 15 * 60_000;

export interface ReportServices extends Core {
  forgeAccounts: ForgeAccounts;
  obstacleToReview(projectId: string, commit: string): string | undefined;
  announce(sessionId: string): void;
}

interface Round {
  /** Something changed after it began to read. */
  stale: boolean;
  failures: number;
  trouble?: string;
  retry?: NodeJS.Timeout;
  /** The latest try. Never rejects. */
  done?: Promise<void>;
}

export class Reports {
  /** By session, for as long as its forge may be behind. */
  readonly #rounds = new Map<string, Round>();
  /** By project, since two sessions may carry on one pull request. */
  readonly #inTurn = new Map<string, LimitFunction>();
  readonly #stopping = new AbortController();

  constructor(private readonly context: ReportServices) {}

  resume(): void {
    const { database } = this.context;
    const due = [...unreportedProofs(database), ...database.select().from(readiedPulls).all()];
    for (const { sessionId } of due) this.wake(sessionId);
  }

  /** What was cut short stays due. */
  stop(): void {
    this.#stopping.abort();
    for (const { retry } of this.#rounds.values()) clearTimeout(retry);
  }

  troubleOf(sessionId: string): string | undefined {
    return this.#rounds.get(sessionId)?.trouble;
  }

  /** For a pull request's description. */
  async section(projectId: string, commit: string): Promise<string | undefined> {
    const [row] = proofsOfCommit(this.context.database, projectId, commit);
    return row && sectionOn(await this.#redacted(row), this.#linkTo(row.sessionId));
  }

  /** The branch's pull request has opened or changed. */
  renewComment(projectId: string, branch: string): void {
    const row = lastOfBranch(this.context.database, projectId, branch);
    if (!row) return;
    updateProof(this.context.database, row.id, { reportDue: true });
    this.wake(row.sessionId);
  }

  /** Somebody took it out of draft without a passing proof. */
  returnToDraft(sessionId: string, number: number): void {
    const set = { number };
    const insert = this.context.database.insert(readiedPulls).values({ sessionId, number });
    insert.onConflictDoUpdate({ target: readiedPulls.sessionId, set }).run();
    this.wake(sessionId);
  }

  /** Call it once what is due has been stored. */
  wake(sessionId: string): void {
    const known = this.#rounds.get(sessionId);
    if (known) known.stale = true;
    if (known && !known.retry) return;
    const round = known ?? { stale: true, failures: 0 };
    this.#rounds.set(sessionId, round);
    round.done = this.#carryOut(sessionId, round);
  }

  async awaitReport(sessionId: string): Promise<void> {
    const done = this.#rounds.get(sessionId)?.done;
    if (done) await Promise.race([done, delay(PATIENCE_MS, undefined, { ref: false })]);
  }

  async #carryOut(sessionId: string, round: Round): Promise<void> {
    const { signal } = this.#stopping;
    clearTimeout(round.retry);
    round.retry = undefined;
    try {
      while (round.stale) {
        signal.throwIfAborted();
        const session = findSession(this.context.database, sessionId);
        if (!session) break;
        const inTurn = this.#inTurn.get(session.projectId) ?? pLimit(1);
        this.#inTurn.set(session.projectId, inTurn);
        await orAbort(
          inTurn(() => this.#report(session, round)),
          signal,
        );
      }
      this.#rounds.delete(sessionId);
    } catch (error) {
      if (signal.aborted) return;
      // Also a refused token, which a maintainer may mend.
      const asked = (error instanceof ForgeError && error.waitMs) || 0;
      const waitMs = Math.max(asked, Math.min(FIRST_WAIT_MS * 2 ** round.failures++, LONGEST_WAIT_MS));
      round.trouble = messageOf(error);
      round.retry = setTimeout(() => this.wake(sessionId), waitMs).unref();
    }
    this.context.announce(sessionId);
  }

  async #report(session: SessionRow, round: Round): Promise<void> {
    const { database } = this.context;
    const { id, projectId } = session;
    round.stale = false;
    const due = unreportedProofs(database, id);
    const ofSession = eq(readiedPulls.sessionId, id);
    const readied = database.select().from(readiedPulls).where(ofSession).get();
    const forge = await this.#forgeFor(session);
    if (forge?.token) {
      const client = forgeClient(this.context, projectId, forge);
      // A token may be allowed to comment and not to set a status, or the other way round.
      const failures: unknown[] = [];
      const attempt = (work: Promise<void>): Promise<void> =>
        work.catch((error: unknown) => {
          if (!(error instanceof ForgeError) || error.temporary) throw error;
          failures.push(error);
        });
      if (readied) await attempt(this.#redraft(client, session, readied.number));
      for (const commit of new Set(due.map((row) => row.commit)))
        await attempt(this.#setStatus(client, projectId, commit));
      for (const branch of new Set(due.flatMap((row) => row.branch ?? [])))
        await attempt(this.#commentOnAll(client, session, branch));
      // Nobody would see the trouble in an archived session, and so nobody would mend it.
      if (failures.length > 0 && !session.archivedAt) throw failures[0];
    }
    if (round.stale) return;
    for (const row of due) updateProof(database, row.id, { reportDue: false });
    database.delete(readiedPulls).where(ofSession).run();
  }

  /** The project's token where it has one, so that the same account can always edit the comment. */
  async #forgeFor({ projectId, ownerId }: SessionRow): Promise<Forge | undefined> {
    const { database, forgeAccounts } = this.context;
    const forge = forgeOf(this.context, projectId);
    const owner = findUser(database, ownerId);
    return forge?.token || !owner ? forge : (await forgeAccounts.actorFor(projectId, owner)).forge;
  }

  async #setStatus(client: ForgeClient, projectId: string, commit: string): Promise<void> {
    const row = proofsOfCommit(this.context.database, projectId, commit).find(({ branch }) => branch);
    if (!row) return;
    const status = row.status === 'running' ? 'pending' : row.status;
    const description = headOf(summaryOf(await this.#redacted(row)), STATUS_CHARS).trim();
    try {
      const shown = (await client.checks(commit)).find(({ name }) => name === PROOF_STATUS);
      if (shown?.status === status && shown.description === description) return;
      await client.setStatus(commit, {
        name: PROOF_STATUS,
        status,
        description,
        url: this.#linkTo(row.sessionId),
      });
    } catch (error) {
      // A force-push may have dropped an earlier commit for good.
      const isGone = error instanceof ForgeError && ['not-found', 'unprocessable'].includes(error.fault);
      const isLast = lastOfBranch(this.context.database, projectId, row.branch ?? '')?.commit === commit;
      if (!isGone || isLast) throw error;
    }
  }

  async #commentOnAll(client: ForgeClient, session: SessionRow, branch: string): Promise<void> {
    for (const pull of await client.pullsFrom(branch)) await this.#comment(client, session, pull);
  }

  async #comment(client: ForgeClient, { id, projectId }: SessionRow, pull: Pull): Promise<void> {
    const { database } = this.context;
    const row = lastOfBranch(database, projectId, pull.head.branch);
    const isOpen = pull.state === 'open';
    // One that was merged in the middle of its proof still gets the result.
    if (!isOpen && row?.commit !== pull.head.commit) return;
    const target = { kind: 'pull', number: pull.number } as const;
    const posted = (await client.comments(target)).find(({ own, key }) => own && key === COMMENT_KEY);
    if (!posted && !isOpen) return;

    const obstacle = isOpen && this.context.obstacleToReview(projectId, pull.head.commit);
    const movedOn = row && proofsOfCommit(database, projectId, pull.head.commit).length === 0;
    const remarks = [
      movedOn &&
        !obstacle &&
        `The pull request is now at ${shortCommit(pull.head.commit)}, which has no proof.`,
      obstacle &&
        `${obstacle} ${pull.draft ? 'So it stays a draft.' : 'This one is not a draft, so mind that before merging.'}`,
    ].filter((remark) => typeof remark === 'string');
    const text = commentOn(row && (await this.#redacted(row)), this.#linkTo(row?.sessionId ?? id), remarks);
    if (!text || posted?.body.trim() === text) return;
    await (posted
      ? client.editComment(target, posted.id, text, COMMENT_KEY)
      : client.comment(target, text, COMMENT_KEY));
  }

  async #redraft(client: ForgeClient, session: SessionRow, number: number): Promise<void> {
    const { database, sessions } = this.context;
    const pull = await client.pull(number);
    const obstacle =
      pull.state === 'open' && this.context.obstacleToReview(session.projectId, pull.head.commit);
    if (obstacle && !pull.draft) {
      const outcome = await client.setDraft(number, true).then(
        () => {
          pull.draft = true;
          return 'so Berth made it a draft again.';
        },
        (error: unknown) => {
          if (!(error instanceof ForgeError) || error.temporary) throw error;
          return `and Berth could not undo that. ${error.message}`;
        },
      );
      if (findSession(database, session.id))
        sessions
          .find(session.id)
          ?.log.notify('warning', `${obstacle} It was marked ready on the forge, ${outcome}`);
    }
    if (obstacle) await this.#comment(client, session, pull);
  }

  /** Whole texts, since a secret that has been cut in two would no longer be known. */
  async #redacted(row: ProofRow): Promise<Proof> {
    const scanner = scannerFor(this.context, row.projectId);
    const { checks, setup, notes, problem, ...rest } = toProof(row);
    const clean = async <Result extends Proof['checks'][number]>(result: Result): Promise<Result> => ({
      ...result,
      command: await scanner.redact(result.command),
      log: result.status === 'failed' ? await scanner.redact(result.log) : '',
    });
    return {
      ...rest,
      checks: await Promise.all(checks.map(clean)),
      setup: setup && (await clean(setup)),
      notes: await Promise.all(notes.map((note) => scanner.redact(note))),
      problem: problem && (await scanner.redact(problem)),
    };
  }

  #linkTo(sessionId: string): string {
    return `${this.context.settings.publicUrl}/sessions/${sessionId}`;
  }
}
