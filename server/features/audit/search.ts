import { setImmediate } from 'node:timers/promises';
import { and, type Column, desc, eq, gte, lt, lte, max, or, type SQL, sql } from 'drizzle-orm';
import type { AuditFilter, NamedAuditEntry } from '@/lib/protocol/audit';
import type { Database } from '@/server/db/database';
import { users } from '@/server/db/schema/accounts';
import { auditLog } from '@/server/db/schema/audit';
import { projects } from '@/server/db/schema/projects';
import { sessions } from '@/server/db/schema/sessions';

/** SQLite runs on the server's only thread, so one query reads no more of the log than this. */
const IDS_PER_QUERY = 10_000;

/** Newest first. */
export function selectAudit(database: Database, where: SQL | undefined, limit: number): NamedAuditEntry[] {
  const rows = database
    .select({
      row: auditLog,
      projectName: projects.name,
      sessionTitle: sql<string | null>`iif(${sessions.id} is null, null, coalesce(${sessions.title}, ''))`,
      ownerName: users.name,
    })
    .from(auditLog)
    .leftJoin(projects, eq(projects.id, auditLog.projectId))
    .leftJoin(sessions, eq(sessions.id, auditLog.sessionId))
    .leftJoin(users, eq(users.id, auditLog.ownerId))
    .where(where)
    .orderBy(desc(auditLog.id))
    .limit(limit)
    .all();
  return rows.map(({ row, projectName, sessionTitle, ownerName }) => ({
    id: row.id,
    at: row.at,
    category: row.category,
    action: row.action,
    subject: row.subject,
    outcome: row.outcome ?? undefined,
    person: row.personId === null ? undefined : { id: row.personId, name: row.personName ?? '' },
    rule: row.rule ?? undefined,
    layer: row.layer ?? undefined,
    projectId: row.projectId ?? undefined,
    projectName: projectName ?? undefined,
    sessionId: row.sessionId ?? undefined,
    sessionTitle: sessionTitle ?? undefined,
    seq: row.seq ?? undefined,
    ownerId: row.ownerId ?? undefined,
    ownerName: ownerName ?? undefined,
    details: row.details ?? undefined,
  }));
}

function contains(column: Column, text: string): SQL {
  return sql`${column} like ${`%${text.replace(/[\\%_]/g, '\\$&')}%`} escape '\\'`;
}

function conditionOf({ rule, text, from, to, ...filter }: AuditFilter): SQL | undefined {
  const exact = (['category', 'outcome', 'personId', 'projectId', 'sessionId', 'layer'] as const).map(
    (name) => {
      const value = filter[name];
      return value ? eq(auditLog[name], value) : undefined;
    },
  );
  const searched = [auditLog.subject, auditLog.action, auditLog.personName, auditLog.rule, auditLog.details];
  return and(
    ...exact,
    rule ? contains(auditLog.rule, rule) : undefined,
    text ? or(...searched.map((column) => contains(column, text))) : undefined,
    from ? gte(auditLog.at, new Date(from).toISOString()) : undefined,
    to ? lte(auditLog.at, to.includes('T') ? new Date(to).toISOString() : `${to}T23:59:59.999Z`) : undefined,
  );
}

interface Scan {
  before?: number;
  batchSize: number;
  signal: AbortSignal;
}

/** The entries that fit, newest first, in batches. Other work runs between any two queries. */
export async function* scanAudit(
  database: Database,
  filter: AuditFilter,
  { before = Infinity, batchSize, signal }: Scan,
): AsyncGenerator<NamedAuditEntry[]> {
  const condition = conditionOf(filter);
  const newest =
    database
      .select({ id: max(auditLog.id) })
      .from(auditLog)
      .get()?.id ?? 0;
  for (let end = Math.min(before, newest + 1); end > 1 && !signal.aborted; await setImmediate()) {
    const start = end - IDS_PER_QUERY;
    const batch = selectAudit(
      database,
      and(condition, gte(auditLog.id, start), lt(auditLog.id, end)),
      batchSize,
    );
    end = batch[batchSize - 1]?.id ?? start;
    if (batch.length > 0) yield batch;
  }
}

export async function searchAudit(
  database: Database,
  { before, limit, ...filter }: AuditFilter & { before?: number; limit: number },
  signal: AbortSignal,
): Promise<{ entries: NamedAuditEntry[]; more: boolean }> {
  const found: NamedAuditEntry[] = [];
  for await (const batch of scanAudit(database, filter, { before, batchSize: limit + 1, signal })) {
    if (found.push(...batch) > limit) break;
  }
  return { entries: found.slice(0, limit), more: found.length > limit };
}

export function findAuditEntry(database: Database, id: number): NamedAuditEntry | undefined {
  return selectAudit(database, eq(auditLog.id, id), 1)[0];
}
