import { sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { ForgeKind } from '@/lib/protocol/forge';

/** The OAuth application that an admin has registered on a forge. */
export const forgeApplications = sqliteTable('forge_applications', {
  id: text('id').primaryKey(),
  kind: text('kind').$type<ForgeKind>().notNull(),
  url: text('url').notNull().unique(),
  clientId: text('client_id').notNull(),
  sealedSecret: text('sealed_secret').notNull(),
});
