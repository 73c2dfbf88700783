import { index, integer, primaryKey, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { Author } from '@/lib/protocol/accounts';
import type { Proof, ProofResult } from '@/lib/protocol/proofs';
import type { Check } from '@/lib/protocol/setup';
import { projects } from '@/server/db/schema/projects';
import { sessions } from '@/server/db/schema/sessions';

export const proofs = sqliteTable(
  'proofs',
  {
    /** A later proof has a higher one. */
    number: integer('number').primaryKey({ autoIncrement: true }),
    id: text('id').notNull().unique(),
    sessionId: text('session_id')
      .notNull()
      .references(() => sessions.id, { onDelete: 'cascade' }),
    projectId: text('project_id').notNull(),
    commit: text('commit').notNull(),
    /** Its ancestors that the mirror has, as the workspace told it. They only make the bundle smaller. */
    shared: text('shared', { mode: 'json' }).$type<string[]>().notNull(),
    baseTip: text('base_tip'),
    /** Where the commit was pushed. Without it, the forge hears nothing of this proof. */
    branch: text('branch'),
    cause: text('cause').$type<Proof['cause']>().notNull(),
    person: text('person', { mode: 'json' }).$type<Author>().notNull(),
    uncommitted: integer('uncommitted').notNull(),
    /** The project's, when it was asked for. */
    checks: text('checks', { mode: 'json' }).$type<Check[]>().notNull(),
    status: text('status').$type<Proof['status']>().notNull(),
    /** How many servers have begun it. */
    attempts: integer('attempts').notNull().default(0),
    /** Where the session's log stood when its failures were kept for the agent's next step. */
    heldAtSeq: integer('held_at_seq'),
    /** Whether the forge may be behind. */
    reportDue: integer('report_due', { mode: 'boolean' }).notNull().default(false),
    createdAt: text('created_at').notNull(),
    endedAt: text('ended_at'),
    result: text('result', { mode: 'json' }).$type<ProofResult>().notNull(),
  },
  (table) => [
    index('proofs_by_session').on(table.sessionId),
    index('proofs_by_commit').on(table.projectId, table.commit),
    index('proofs_by_branch').on(table.projectId, table.branch),
  ],
);

/** Written before a sandbox is made, and deleted once its files are gone. So it outlives its session. */
export const proofSandboxes = sqliteTable('proof_sandboxes', { id: text('id').primaryKey() });

export const baseResults = sqliteTable(
  'proof_base_results',
  {
    projectId: text('project_id')
      .notNull()
      .references(() => projects.id, { onDelete: 'cascade' }),
    commit: text('commit').notNull(),
    /** A keyed hash of the checks, and of all that the sandbox was made of. */
    recipe: text('recipe').notNull(),
    /** Of the first so many checks. */
    passed: text('passed', { mode: 'json' }).$type<boolean[]>().notNull(),
    createdAt: text('created_at').notNull(),
  },
  (table) => [primaryKey({ columns: [table.projectId, table.commit, table.recipe] })],
);

/** Those that left draft on the forge without a passing proof, until Berth has answered that. */
export const readiedPulls = sqliteTable('proof_readied_pulls', {
  sessionId: text('session_id')
    .primaryKey()
    .references(() => sessions.id, { onDelete: 'cascade' }),
  number: integer('number').notNull(),
});
