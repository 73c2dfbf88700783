import { eq } from 'drizzle-orm';
import { type Database, upsert } from './database';
import { archiveNotes } from './schema/archive-notes';

export type ArchiveNote = typeof archiveNotes.$inferSelect;

/** It speaks of the session only while that is archived. */
export function findArchiveNote(database: Database, sessionId: string): ArchiveNote | undefined {
  return database.select().from(archiveNotes).where(eq(archiveNotes.sessionId, sessionId)).get();
}

export function saveArchiveNote(database: Database, note: ArchiveNote): void {
  upsert(database, archiveNotes, note);
}
