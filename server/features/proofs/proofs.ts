// The queue of proofs: who may start one, how many run, and what becomes of them at a kill or a deletion.
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { type Author, authorOf } from '@/lib/protocol/accounts';
import { type Proof, shortCommit, summaryOf } from '@/lib/protocol/proofs';
import { lossOfRights, obstacleToWork } from '@/server/auth/access';
import { recordAudit } from '@/server/db/audit';
import { findSession, type SessionRow } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import { branchStatusOf, type Pushed } from '@/server/features/publishing';
import { newId } from '@/server/platform/ids';
import { logger } from '@/server/platform/logger';
import { Refusal } from '@/server/platform/refusal';
import { findCommit } from '@/server/projects/mirror-contents';
import type { Extension } from '@/server/session/extension';
import { waiting } from './check-run';
import { ProofRun, type ProofServices } from './proof-run';
import {
  findProof,
  insertProof,
  lastOfBranch,
  type ProofRow,
  proofsOfCommit,
  proofsOfSession,
  toProof,
  unfinishedProofs,
  updateProof,
} from './queries';

const AT_ONCE = 2;
export const MAX_PER_SESSION = 3;
export const MAX_UNFINISHED = 100;
const MAX_ATTEMPTS = 3;
const SWEEP_MS = 60_000;
const UNTRUSTED =
  "This session holds a pull request's code from outside. Its checks would run with the project's secrets.";

export interface QueueServices extends ProofServices, Pick<Core, 'auth'> {
  /** What a running proof shows has changed. */
  announce(sessionId: string): void;
  /** Before the end is stored, so after a kill it may come twice. */
  onEnd(row: ProofRow, stopped: boolean): void;
  /** A pushed commit's proof has been added, or has ended. */
  onReportDue(sessionId: string): void;
  /** Gives the forge a moment to take what is due. */
  awaitReport(sessionId: string): Promise<void>;
}

type Subject = Pick<ProofRow, 'commit' | 'shared' | 'baseTip' | 'branch' | 'uncommitted' | 'cause'>;

interface Entry {
  run: ProofRun;
  /** Set when it leaves the queue. Never rejects. */
  done?: Promise<void>;
}

export class Proofs implements Extension {
  readonly name = 'proofs';
  readonly stage = 'project';
  /** The unfinished ones, oldest first. */
  readonly #entries = new Map<string, Entry>();
  readonly #sweeps = pLimit(1);
  #timer?: NodeJS.Timeout;
  #stopped = false;

  constructor(private readonly context: QueueServices) {}

  /** At boot. What the last server left unfinished begins anew. */
  resume(): void {
    const { auth, database, proofSandboxes } = this.context;
    const sweep = (): void => void this.#sweeps(() => proofSandboxes.removeLeftovers());
    sweep();
    this.#timer = setInterval(sweep, SWEEP_MS).unref();
    auth.changes.subscribe(() => this.#stopForbidden());
    for (const row of unfinishedProofs(database).reverse()) {
      const entry = this.#enter(row);
      if (row.attempts >= MAX_ATTEMPTS)
        void this.#halt(entry, `The server stopped ${MAX_ATTEMPTS} times while it ran.`);
    }
    this.#advance();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearInterval(this.#timer);
    await Promise.all([...this.#entries.values()].map((entry) => this.#halt(entry, 'The server stopped.')));
    await this.#sweeps(() => {});
  }

  async forget({ id }: SessionRow): Promise<void> {
    await this.stopAllOf(id, 'Its session was deleted.');
    // Otherwise its commit's status would stay pending.
    await this.context.awaitReport(id);
  }

  async stopAllOf(sessionId: string, cause: string): Promise<void> {
    await Promise.all(this.#entriesOf(sessionId).map((entry) => this.#halt(entry, cause)));
  }

  list(sessionId: string, last: number): Proof[] {
    const rows = proofsOfSession(this.context.database, sessionId, last);
    return rows.reverse().map((row) => this.#shown(row));
  }

  /** Of the workspace's current commit. Gives the one that is under way for it, if there is one. */
  async request(session: SessionRow, person: Author): Promise<Proof> {
    const { database, projects, sessions, setups } = this.context;
    if (!session.trusted) throw new Refusal(409, 'untrusted', UNTRUSTED);
    if (setups.checksOf(session.projectId).checks.length === 0)
      throw new Refusal(409, 'no_checks', 'This project has no checks. A maintainer adds them under Set-up.');
    const { authority, workspace } = sessions.get(session.id);
    authority.requireOwner();
    const lastPushed = (): string | undefined =>
      lastOfBranch(database, session.projectId, session.branch)?.commit;
    const before = lastPushed();
    const status = await branchStatusOf(workspace, projects.mirrorOf(session.projectId), session);
    const { head: commit, shared, baseCommit: baseTip, uncommitted } = status;
    if (!commit) throw new Refusal(409, 'no_commit', 'The workspace has no commit yet. Commit first.');
    // If a push came meanwhile, this proof must not take the place of that one's.
    const isTip = commit === status.pushedCommit && [before, commit].includes(lastPushed());
    const branch = isTip ? status.branch : null;
    const subject = { commit, shared, baseTip, branch, uncommitted, cause: 'request' as const };
    const joined = this.#join(session, subject);
    if (joined) return this.#shown(joined);
    const crowd = this.#crowd(session.id);
    if (crowd) throw new Refusal(429, 'too_many_proofs', crowd);
    const row = this.#add(session, person, subject);
    this.#advance();
    return this.#shown(row);
  }

  /** A push is not refused for a full queue. It takes an older proof's place, or its own proof fails and says why. */
  async pushed({ session, person, branch, base, commit }: Pushed): Promise<void> {
    const { database, projects, setups } = this.context;
    const { checks } = setups.checksOf(session.projectId);
    if (!session.trusted || checks.length === 0) return;
    const baseTip =
      (await findCommit(projects.mirrorOf(session.projectId).folder, `refs/heads/${base}`)) ?? null;
    const subject = { commit, shared: [], baseTip, branch, uncommitted: 0, cause: 'push' as const };
    // After a kill, a push may be told twice.
    const last = lastOfBranch(database, session.projectId, branch);
    if (last?.commit === commit && isDeepStrictEqual(last.checks, checks)) return;
    if (this.#join(session, subject)) return;
    const crowd = this.#crowd(session.id);
    const older = this.#entriesOf(session.id).find(({ done }) => !done);
    const entry = this.#entries.get(this.#add(session, person, subject).id);
    if (crowd && older) void this.#halt(older, 'A later push took its place in the queue.');
    else if (crowd && entry) void this.#halt(entry, crowd);
    this.#advance();
  }

  /** Why a pull request with this head must stay a draft. The commit's last finished proof decides. */
  obstacleToReview(projectId: string, commit: string): string | undefined {
    const { checks, required } = this.context.setups.checksOf(projectId);
    if (!required) return undefined;
    const all = proofsOfCommit(this.context.database, projectId, commit);
    const current = all.filter((row) => isDeepStrictEqual(row.checks, checks));
    const last = current.find(({ status }) => status !== 'running');
    if (last?.status === 'passed') return undefined;
    const short = shortCommit(commit);
    const standing = current.some(({ status }) => status === 'running')
      ? `The proof of ${short} is still running.`
      : last
        ? `The proof of ${short} failed.`
        : `${short} has no proof${all.length > 0 ? " with the project's present checks" : ''}.`;
    return `This project requires a passing proof before a pull request leaves draft. ${standing}`;
  }

  #shown(row: ProofRow): Proof {
    const run = this.#entries.get(row.id)?.run;
    return run ? { ...toProof(row), ...run.result, stage: run.stage } : toProof(row);
  }

  #entriesOf(sessionId: string): Entry[] {
    return [...this.#entries.values()].filter(({ run }) => run.row.sessionId === sessionId);
  }

  #crowd(sessionId: string): string | undefined {
    const full =
      this.#entriesOf(sessionId).length >= MAX_PER_SESSION
        ? `This session has ${MAX_PER_SESSION}`
        : this.#entries.size >= MAX_UNFINISHED && `The server has ${MAX_UNFINISHED}`;
    return full ? `${full} unfinished proofs. Run it again when one has ended.` : undefined;
  }

  /** Only the session's last one, so that the order of proofs stays that of the pushes. */
  #join(session: SessionRow, { commit, branch }: Subject): ProofRow | undefined {
    const { database, setups } = this.context;
    const [last] = proofsOfSession(database, session.id, 1);
    if (last?.commit !== commit || this.#entries.get(last.id)?.run.stopped !== false) return undefined;
    if (!isDeepStrictEqual(last.checks, setups.checksOf(session.projectId).checks)) return undefined;
    if (branch) {
      updateProof(database, last.id, { branch, reportDue: true });
      this.context.onReportDue(session.id);
    }
    return last;
  }

  #add({ id: sessionId, projectId }: SessionRow, person: Author, subject: Subject): ProofRow {
    const { database, setups } = this.context;
    const { checks } = setups.checksOf(projectId);
    const row = insertProof(database, {
      ...subject,
      id: newId(),
      sessionId,
      projectId,
      person: authorOf(person),
      checks,
      status: 'running',
      reportDue: subject.branch !== null,
      createdAt: new Date().toISOString(),
      result: { checks: checks.map(waiting), prepared: false, touched: [], totalTouched: 0, notes: [] },
    });
    this.#enter(row);
    if (row.branch) this.context.onReportDue(sessionId);
    return row;
  }

  #enter(row: ProofRow): Entry {
    const run = new ProofRun(this.context, row, () => this.context.announce(row.sessionId));
    const entry = this.#entries.get(row.id) ?? { run };
    this.#entries.set(row.id, entry);
    return entry;
  }

  /** A session runs one at a time, so that it cannot keep all the others waiting. */
  #advance(): void {
    if (this.#stopped) return;
    this.#stopForbidden();
    const entries = [...this.#entries.values()];
    const busy = new Set(entries.flatMap(({ run, done }) => (done ? run.row.sessionId : [])));
    for (const entry of entries) {
      const { sessionId } = entry.run.row;
      if (busy.size >= AT_ONCE) return;
      if (busy.has(sessionId)) continue;
      busy.add(sessionId);
      void this.#begin(entry);
    }
  }

  #stopForbidden(): void {
    const { database } = this.context;
    for (const entry of this.#entries.values()) {
      const { sessionId, person } = entry.run.row;
      const session = findSession(database, sessionId);
      const loss = session && lossOfRights(database, session, person.id);
      const obstacle =
        session && (obstacleToWork(database, session) ?? (loss && `${loss}, so it was stopped.`));
      if (obstacle) void this.#halt(entry, obstacle);
    }
  }

  /** One that waits leaves the queue at once. */
  #halt(entry: Entry, cause: string): Promise<void> {
    entry.run.stop(cause);
    return this.#begin(entry);
  }

  #begin(entry: Entry): Promise<void> {
    const { id } = entry.run.row;
    entry.done ??= this.#carryOut(entry.run)
      .catch((error: unknown) => logger.error({ err: error, proof: id }, "A proof's end could not be stored"))
      .finally(() => {
        this.#entries.delete(id);
        this.#advance();
      });
    return entry.done;
  }

  async #carryOut(run: ProofRun): Promise<void> {
    const { database, disk } = this.context;
    const { id, attempts, projectId, sessionId, commit, person } = run.row;
    disk.makeRoom();
    if (!run.stopped) updateProof(database, id, { attempts: attempts + 1 });
    await run.run();
    const row = findProof(database, id);
    // The next server runs it again.
    if (!row || this.#stopped) return;
    const { result } = run;
    const passed = !result.problem && result.checks.every(({ status }) => status === 'passed');
    const status = passed ? ('passed' as const) : ('failed' as const);
    const end = { status, result, endedAt: new Date().toISOString(), reportDue: row.branch !== null };
    disk.makeRoom();
    try {
      this.context.onEnd({ ...row, ...end }, run.stopped);
    } catch (error) {
      logger.error({ err: error, proof: id }, "A session could not be told of its proof's end");
    }
    database.transaction(() => {
      updateProof(database, id, end);
      const details = { summary: summaryOf({ status, ...result }), cause: row.cause };
      const entry = { action: `proof.${status}`, subject: commit, details };
      recordAudit(database, { category: 'publish', ...entry, person, projectId, sessionId });
    });
    this.#entries.delete(id);
    if (row.branch) this.context.onReportDue(sessionId);
  }
}
