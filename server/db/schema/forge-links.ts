import { integer, sqliteTable, text, uniqueIndex } from 'drizzle-orm/sqlite-core';
import type { ForgeKind } from '@/lib/protocol/forge';
import { users } from './accounts';

/** A person's account on a forge. The core knows them because a password reset ends them. */
export const forgeLinks = sqliteTable(
  'forge_links',
  {
    /** New each time that the account is linked. */
    id: text('id').primaryKey(),
    userId: text('user_id')
      .notNull()
      .references(() => users.id, { onDelete: 'cascade' }),
    kind: text('kind').$type<ForgeKind>().notNull(),
    /** The forge's web address and its API's, which are all that the token is sent to. */
    url: text('url').notNull(),
    apiUrl: text('api_url').notNull(),
    /** A login can be given up and taken by someone else, and this cannot. */
    forgeUserId: text('forge_user_id').notNull(),
    login: text('login').notNull(),
    method: text('method').$type<'token' | 'oauth'>().notNull(),
    sealedToken: text('sealed_token').notNull(),
    sealedRefreshToken: text('sealed_refresh_token'),
    /** Of an OAuth token, in milliseconds since 1970. */
    expiresAt: integer('expires_at'),
    /** The forge refused it when it was last used. */
    lapsed: integer('lapsed', { mode: 'boolean' }).notNull().default(false),
    linkedAt: text('linked_at').notNull(),
  },
  (table) => [
    uniqueIndex('forge_links_by_user').on(table.userId, table.url),
    uniqueIndex('forge_links_by_identity').on(table.apiUrl, table.forgeUserId),
  ],
);
