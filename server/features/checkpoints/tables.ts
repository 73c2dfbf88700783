import { index, integer, primaryKey, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import { sessions } from '@/server/db/schema/sessions';

/** The checkpoints from the ends of turns. The log names all others. */
export const turnCheckpoints = sqliteTable(
  'turn_checkpoints',
  {
    sessionId: text('session_id')
      .notNull()
      .references(() => sessions.id, { onDelete: 'cascade' }),
    id: text('id').notNull(),
    /** Of the `turn.ended` event. */
    seq: integer('seq').notNull(),
    at: text('at').notNull(),
    /** What the next server must still do, if this one is killed. */
    due: text('due').$type<'take' | 'copy'>(),
  },
  (table) => [
    primaryKey({ columns: [table.sessionId, table.id] }),
    index('turn_checkpoints_due').on(table.due),
  ],
);

/** The sessions with edits that no checkpoint on the server holds yet. */
export const uncopiedEdits = sqliteTable('uncopied_edits', {
  sessionId: text('session_id')
    .primaryKey()
    .references(() => sessions.id, { onDelete: 'cascade' }),
  /** Of the latest one's event. */
  seq: integer('seq').notNull(),
});
