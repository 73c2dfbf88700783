import { index, integer, primaryKey, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { SharedItem } from '@/lib/protocol/shared-items';
import type { Audience, TranscriptHead } from '@/lib/protocol/shares';
import { users } from '@/server/db/schema/accounts';
import { sessions } from '@/server/db/schema/sessions';

/** Holds redacted text only. Revoking a share deletes it. */
export const shares = sqliteTable(
  'shares',
  {
    id: text('id').primaryKey(),
    tokenHash: text('token_hash').notNull().unique(),
    sessionId: text('session_id')
      .notNull()
      .references(() => sessions.id, { onDelete: 'cascade' }),
    creatorId: text('creator_id')
      .notNull()
      .references(() => users.id),
    audience: text('audience').$type<Audience>().notNull(),
    head: text('head', { mode: 'json' }).$type<TranscriptHead>().notNull(),
    pages: integer('pages').notNull(),
    createdAt: text('created_at').notNull(),
    expiresAt: text('expires_at'),
  },
  (table) => [index('shares_by_session').on(table.sessionId)],
);

export const sharePages = sqliteTable(
  'share_pages',
  {
    shareId: text('share_id')
      .notNull()
      .references(() => shares.id, { onDelete: 'cascade' }),
    /** From 1. */
    page: integer('page').notNull(),
    items: text('items', { mode: 'json' }).$type<SharedItem[]>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.shareId, table.page] })],
);

/** A fork has what its origins printed, but not their `.env` files, and it may outlive them. */
export const inheritedEnvFiles = sqliteTable('inherited_env_files', {
  sessionId: text('session_id')
    .primaryKey()
    .references(() => sessions.id, { onDelete: 'cascade' }),
  /** JSON that the vault has sealed. */
  envFiles: text('env_files').notNull(),
});
