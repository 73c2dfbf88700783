import { eq } from 'drizzle-orm';
import { NO_RULES, type RuleSet } from '@/lib/protocol/permissions';
import { type Database, upsert } from './database';
import { ruleSets } from './schema/permissions';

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
