import { and, desc, eq, or } from 'drizzle-orm';
import type { Author } from '@/lib/protocol/accounts';
import type { SharedItem } from '@/lib/protocol/shared-items';
import type { Database } from '@/server/db/database';
import { users } from '@/server/db/schema/accounts';
import { sessions } from '@/server/db/schema/sessions';
import { inheritedEnvFiles, sharePages, shares } from './tables';

export type ShareRow = typeof shares.$inferSelect;
export type ListedShare = { share: ShareRow; creator: Author; projectId: string };

export function insertShare(database: Database, share: ShareRow, pages: SharedItem[][]): void {
  database.insert(shares).values(share).run();
  for (const [index, items] of pages.entries()) {
    database
      .insert(sharePages)
      .values({ shareId: share.id, page: index + 1, items })
      .run();
  }
}

export function findShareByToken(database: Database, tokenHash: string): ShareRow | undefined {
  return database.select().from(shares).where(eq(shares.tokenHash, tokenHash)).get();
}

export function findSharePage(database: Database, shareId: string, page: number): SharedItem[] | undefined {
  const where = and(eq(sharePages.shareId, shareId), eq(sharePages.page, page));
  return database.select().from(sharePages).where(where).get()?.items;
}

export interface ShareFilter {
  id?: string;
  sessionId?: string;
  /** Who made the share, or owns its session. */
  personId?: string;
}

/** Newest first. */
export function listShares(database: Database, { id, sessionId, personId }: ShareFilter): ListedShare[] {
  return database
    .select({ share: shares, creator: { id: users.id, name: users.name }, projectId: sessions.projectId })
    .from(shares)
    .innerJoin(users, eq(users.id, shares.creatorId))
    .innerJoin(sessions, eq(sessions.id, shares.sessionId))
    .where(
      and(
        id === undefined ? undefined : eq(shares.id, id),
        sessionId === undefined ? undefined : eq(shares.sessionId, sessionId),
        personId === undefined
          ? undefined
          : or(eq(shares.creatorId, personId), eq(sessions.ownerId, personId)),
      ),
    )
    .orderBy(desc(shares.createdAt))
    .all();
}

export function deleteShare(database: Database, id: string): void {
  database.delete(shares).where(eq(shares.id, id)).run();
}

/** Sealed. A fork that version 0.1.0 made has none. */
export function findInheritedEnvFiles(database: Database, sessionId: string): string | undefined {
  const ofSession = eq(inheritedEnvFiles.sessionId, sessionId);
  return database.select().from(inheritedEnvFiles).where(ofSession).get()?.envFiles;
}

export function saveInheritedEnvFiles(database: Database, sessionId: string, envFiles: string): void {
  database.insert(inheritedEnvFiles).values({ sessionId, envFiles }).run();
}
