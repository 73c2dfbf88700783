import { and, desc, eq, lt, ne, type SQL } from 'drizzle-orm';
import type { Proof } from '@/lib/protocol/proofs';
import type { Database } from '@/server/db/database';
import { baseResults, proofs } from './tables';

export const KEPT_PROOFS = 50;
const KEEP_BASE_RESULTS_MS = 7 * 24 * 60 * 60_000;

export type ProofRow = typeof proofs.$inferSelect;

function newest(database: Database, where: SQL | undefined, limit = -1): ProofRow[] {
  return database.select().from(proofs).where(where).orderBy(desc(proofs.number)).limit(limit).all();
}

export function findProof(database: Database, id: string): ProofRow | undefined {
  return newest(database, eq(proofs.id, id))[0];
}

/** The newest first, as in all lists here. */
export function proofsOfSession(database: Database, sessionId: string, limit: number): ProofRow[] {
  return newest(database, eq(proofs.sessionId, sessionId), limit);
}

/** But those that decided nothing come last. */
export function proofsOfCommit(database: Database, projectId: string, commit: string): ProofRow[] {
  const rank = ({ result }: ProofRow): number => (result.undecided ? 1 : 0);
  const all = newest(database, and(eq(proofs.projectId, projectId), eq(proofs.commit, commit)));
  return all.sort((one, other) => rank(one) - rank(other));
}

/** The one that counts for the commit that was last pushed there. */
export function lastOfBranch(database: Database, projectId: string, branch: string): ProofRow | undefined {
  const [last] = newest(database, and(eq(proofs.projectId, projectId), eq(proofs.branch, branch)), 1);
  return last && proofsOfCommit(database, projectId, last.commit).find((row) => row.branch === branch);
}

export function unfinishedProofs(database: Database): ProofRow[] {
  return newest(database, eq(proofs.status, 'running'));
}

export function unreportedProofs(database: Database, sessionId?: string): ProofRow[] {
  const ofSession = sessionId === undefined ? undefined : eq(proofs.sessionId, sessionId);
  return newest(database, and(ofSession, eq(proofs.reportDue, true)));
}

/** The session's oldest ones make room. */
export function insertProof(database: Database, values: typeof proofs.$inferInsert): ProofRow {
  const row = database.insert(proofs).values(values).returning().get();
  const ofSession = eq(proofs.sessionId, row.sessionId);
  const numbers = database.select({ number: proofs.number }).from(proofs).where(ofSession);
  const lastKept = numbers.orderBy(desc(proofs.number)).all()[KEPT_PROOFS - 1]?.number ?? 0;
  database
    .delete(proofs)
    .where(and(ofSession, lt(proofs.number, lastKept), ne(proofs.status, 'running')))
    .run();
  return row;
}

export function updateProof(database: Database, id: string, change: Partial<ProofRow>): void {
  database.update(proofs).set(change).where(eq(proofs.id, id)).run();
}

export function toProof(row: ProofRow): Proof {
  const { id, commit, status, cause, person, uncommitted, createdAt, endedAt, result } = row;
  return {
    id,
    commit,
    status,
    cause,
    person,
    uncommitted,
    createdAt,
    endedAt: endedAt ?? undefined,
    ...result,
  };
}

export type BaseKey = Pick<typeof baseResults.$inferSelect, 'projectId' | 'commit' | 'recipe'>;

export function findBaseResult(database: Database, { projectId, commit, recipe }: BaseKey): boolean[] {
  const where = and(
    eq(baseResults.projectId, projectId),
    eq(baseResults.commit, commit),
    eq(baseResults.recipe, recipe),
  );
  return database.select().from(baseResults).where(where).get()?.passed ?? [];
}

export function saveBaseResult(database: Database, key: BaseKey, passed: boolean[]): void {
  const set = { passed, createdAt: new Date().toISOString() };
  const target = [baseResults.projectId, baseResults.commit, baseResults.recipe];
  database
    .insert(baseResults)
    .values({ ...key, ...set })
    .onConflictDoUpdate({ target, set })
    .run();
  const expired = new Date(Date.now() - KEEP_BASE_RESULTS_MS).toISOString();
  database.delete(baseResults).where(lt(baseResults.createdAt, expired)).run();
}
