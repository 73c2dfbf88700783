import { index, integer, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { InstallationRole } from '@/lib/protocol/accounts';

// better-auth reads and writes the first four tables, so their fields follow its models.

const time = (name: string) => integer(name, { mode: 'timestamp_ms' });

const timestamps = () => ({
  createdAt: time('created_at')
    .notNull()
    .$defaultFn(() => new Date()),
  updatedAt: time('updated_at')
    .notNull()
    .$defaultFn(() => new Date()),
});

export const users = sqliteTable('users', {
  id: text('id').primaryKey(),
  name: text('name').notNull(),
  email: text('email').notNull().unique(),
  emailVerified: integer('email_verified', { mode: 'boolean' }).notNull().default(false),
  image: text('image'),
  role: text('role').$type<InstallationRole>().notNull().default('member'),
  disabled: integer('disabled', { mode: 'boolean' }).notNull().default(false),
  ...timestamps(),
});

const userId = () =>
  text('user_id')
    .notNull()
    .references(() => users.id, { onDelete: 'cascade' });

/** One row for each signed-in browser; better-auth calls it a session. */
export const signIns = sqliteTable(
  'sign_ins',
  {
    id: text('id').primaryKey(),
    userId: userId(),
    token: text('token').notNull().unique(),
    expiresAt: time('expires_at').notNull(),
    ipAddress: text('ip_address'),
    userAgent: text('user_agent'),
    ...timestamps(),
  },
  (table) => [index('sign_ins_by_user').on(table.userId)],
);

/** A way for a user to sign in; better-auth calls it an account. */
export const signInMethods = sqliteTable(
  'sign_in_methods',
  {
    id: text('id').primaryKey(),
    userId: userId(),
    providerId: text('provider_id').notNull(),
    accountId: text('account_id').notNull(),
    /** A salted scrypt hash. */
    password: text('password'),
    accessToken: text('access_token'),
    refreshToken: text('refresh_token'),
    idToken: text('id_token'),
    accessTokenExpiresAt: time('access_token_expires_at'),
    refreshTokenExpiresAt: time('refresh_token_expires_at'),
    scope: text('scope'),
    ...timestamps(),
  },
  (table) => [index('sign_in_methods_by_user').on(table.userId)],
);

export const verifications = sqliteTable(
  'verifications',
  {
    id: text('id').primaryKey(),
    identifier: text('identifier').notNull(),
    value: text('value').notNull(),
    expiresAt: time('expires_at').notNull(),
    ...timestamps(),
  },
  (table) => [index('verifications_by_identifier').on(table.identifier)],
);

export const apiTokens = sqliteTable(
  'api_tokens',
  {
    id: text('id').primaryKey(),
    userId: userId(),
    name: text('name').notNull(),
    hash: text('hash').notNull().unique(),
    createdAt: text('created_at').notNull(),
    lastUsedAt: text('last_used_at'),
    expiresAt: text('expires_at'),
  },
  (table) => [index('api_tokens_by_user').on(table.userId)],
);

/** An invitation or a reset. A user has at most one, so a new link ends the one before. */
export const passwordLinks = sqliteTable('password_links', {
  userId: userId().primaryKey(),
  hash: text('hash').notNull().unique(),
  expiresAt: text('expires_at').notNull(),
});
