import { eq, sql } from 'drizzle-orm';
import type { Database } from '@/server/db/database';
import { prepared } from '@/server/db/prepared';
import { instructions } from './tables';

const ORGANISATION = 'organisation';

const ofOwner = prepared((database) =>
  database
    .select()
    .from(instructions)
    .where(eq(instructions.owner, sql.placeholder('owner')))
    .prepare(),
);

/** A user's, or without one the organisation's. */
export function findInstructions(database: Database, userId?: string): string {
  return ofOwner(database).get({ owner: userId ?? ORGANISATION })?.text ?? '';
}

export function saveInstructions(database: Database, userId: string | undefined, text: string): void {
  database
    .insert(instructions)
    .values({ owner: userId ?? ORGANISATION, userId, text })
    .onConflictDoUpdate({ target: instructions.owner, set: { text } })
    .run();
}
