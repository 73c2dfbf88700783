import { and, eq, type SQL } from 'drizzle-orm';
import { NO_RULES, type RuleSet } from '@/lib/protocol/permissions';
import { type Database, upsert } from './database';
import { ruleSets, trustedContent } from './schema/permissions';

/** A layer of rules that Berth stores. */
export type RuleOwner = { layer: 'organisation' } | { layer: 'project' | 'session'; id: string };

const keyOf = (owner: RuleOwner): string => ('id' in owner ? owner.id : owner.layer);

export function findRuleSet(database: Database, owner: RuleOwner): RuleSet {
  return (
    database
      .select()
      .from(ruleSets)
      .where(eq(ruleSets.owner, keyOf(owner)))
      .get()?.rules ?? NO_RULES
  );
}

export function saveRuleSet(database: Database, owner: RuleOwner, rules: RuleSet): void {
  const projectId = owner.layer === 'project' ? owner.id : null;
  const sessionId = owner.layer === 'session' ? owner.id : null;
  upsert(database, ruleSets, { owner: keyOf(owner), projectId, sessionId, rules });
}

type TrustedRow = typeof trustedContent.$inferSelect;

const named = (projectId: string, name: string): SQL | undefined =>
  and(eq(trustedContent.projectId, projectId), eq(trustedContent.name, name));

export function findTrusted(database: Database, projectId: string, name: string): TrustedRow | undefined {
  return database.select().from(trustedContent).where(named(projectId, name)).get();
}

export function saveTrusted(database: Database, row: TrustedRow): void {
  upsert(database, trustedContent, row);
}

export function deleteTrusted(database: Database, projectId: string, name: string): void {
  database.delete(trustedContent).where(named(projectId, name)).run();
}
