import { eq } from 'drizzle-orm';
import type { Database } from './database';
import { archiveNotes } from './schema/archive-notes';

export type ArchiveNote = typeof archiveNotes.$inferSelect;

/** It speaks of the session only while that is archived. */
export function findArchiveNote(database: Database, sessionId: string): ArchiveNote | undefined {
  return database.select().from(archiveNotes).where(eq(archiveNotes.sessionId, sessionId)).get();
}

export function saveArchiveNote(database: Database, note: ArchiveNote): void {
  const update = { target: archiveNotes.sessionId, set: note };
  database.insert(archiveNotes).values(note).onConflictDoUpdate(update).run();
}
