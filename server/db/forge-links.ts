import { and, eq } from 'drizzle-orm';
import type { Author } from '@/lib/protocol/accounts';
import { recordAudit } from './audit';
import type { Database } from './database';
import { forgeLinks } from './schema/forge-links';
import { findUser } from './users';

export type ForgeLink = typeof forgeLinks.$inferSelect;

/** Everyone's, or one user's. */
export function listForgeLinks(database: Database, userId?: string): ForgeLink[] {
  const where = userId === undefined ? undefined : eq(forgeLinks.userId, userId);
  return database.select().from(forgeLinks).where(where).orderBy(forgeLinks.url).all();
}

export function findForgeLink(database: Database, id: string): ForgeLink | undefined {
  return database.select().from(forgeLinks).where(eq(forgeLinks.id, id)).get();
}

export function findForgeIdentity(
  database: Database,
  { apiUrl, forgeUserId }: Pick<ForgeLink, 'apiUrl' | 'forgeUserId'>,
): ForgeLink | undefined {
  const where = and(eq(forgeLinks.apiUrl, apiUrl), eq(forgeLinks.forgeUserId, forgeUserId));
  return database.select().from(forgeLinks).where(where).get();
}

export function updateForgeLink(database: Database, id: string, changes: Partial<ForgeLink>): void {
  database.update(forgeLinks).set(changes).where(eq(forgeLinks.id, id)).run();
}

export function auditForgeLink(database: Database, action: string, link: ForgeLink, person?: Author): void {
  const { userId, url, login, forgeUserId, method } = link;
  const subject = findUser(database, userId)?.email ?? userId;
  const details = { forge: url, login, forgeUserId, method };
  recordAudit(database, { category: 'people', action, subject, person, details });
}

/** Takes the place of the person's earlier link to that forge. */
export function saveForgeLink(database: Database, link: ForgeLink, person: Author): void {
  database.transaction(() => {
    const earlier = listForgeLinks(database, link.userId).find(({ url }) => url === link.url);
    if (earlier) deleteForgeLink(database, earlier, person);
    database.insert(forgeLinks).values(link).run();
    auditForgeLink(database, 'forge-account.linked', link, person);
  });
}

export function deleteForgeLink(database: Database, link: ForgeLink, person: Author): void {
  database.transaction(() => {
    database.delete(forgeLinks).where(eq(forgeLinks.id, link.id)).run();
    auditForgeLink(database, 'forge-account.unlinked', link, person);
  });
}
