// A backup reads databases of earlier versions without migrating them, so these name only first-release columns.
import { eq, notInArray } from 'drizzle-orm';
import type { Database } from '@/server/db/database';
import { sessions } from '@/server/db/schema/sessions';

/** While `checkedOut` holds, a session's files are in its sandbox. Otherwise they are archived, or not made yet. */
export interface WorkspacePlace {
  sandboxId: string;
  checkedOut: boolean;
}

export function allSessionIds(database: Database): string[] {
  const rows = database.select({ id: sessions.id }).from(sessions).all();
  return rows.map(({ id }) => id);
}

export function workspacePlace(database: Database, sessionId: string): WorkspacePlace | undefined {
  const { id, sandboxId, checkedOut } = sessions;
  return database.select({ sandboxId, checkedOut }).from(sessions).where(eq(id, sessionId)).get();
}

/** For a database that has left its sandboxes behind. */
export function forgetCheckouts(database: Database, except: string[]): void {
  database.update(sessions).set({ checkedOut: false }).where(notInArray(sessions.id, except)).run();
}
