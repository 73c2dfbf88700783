import { z } from 'zod';
import { author } from './accounts';
import { decision, ruleLayer } from './permissions';

export const auditCategory = z.enum([
  'decision',
  'plan',
  'rules',
  'people',
  'sign-in',
  'share',
  'publish',
  'settings',
]);
export type AuditCategory = z.infer<typeof auditCategory>;

export const auditEntry = z.object({
  id: z.number(),
  at: z.string(),
  category: auditCategory,
  action: z.string().describe('What happened, such as `call.allowed` or `role.changed`'),
  subject: z.string().describe('What it happened to, in words: a command, a path, a host or a person'),
  person: author.optional().describe('Who did it or answered, under the name that they had then'),
  outcome: decision.shape.outcome.optional(),
  projectId: z.string().optional(),
  sessionId: z.string().optional(),
  ownerId: z.string().optional().describe("The session's owner, on a decision or a deletion"),
  seq: z.number().optional().describe("Of the session's event"),
  rule: z.string().optional(),
  layer: ruleLayer.optional(),
  details: z.record(z.string(), z.unknown()).optional(),
});
export type AuditEntry = z.infer<typeof auditEntry>;

/** Who stands behind a decision, and by what act. */
export const responsible = z.object({
  person: author,
  act: z.enum([
    'answered',
    'added the rule',
    'trusted the rule',
    'trusted the hook',
    'chose the mode',
    'started the session',
  ]),
  at: z.string().optional(),
});
export type Responsible = z.infer<typeof responsible>;

export const namedAuditEntry = auditEntry.extend({
  responsible: responsible.optional().describe('On a decision or a change of mode, where the log tells'),
  projectName: z.string().optional().describe('Absent once the project is deleted'),
  sessionTitle: z.string().optional().describe('Absent once the session is deleted'),
  ownerName: z.string().optional(),
});
export type NamedAuditEntry = z.infer<typeof namedAuditEntry>;

const moment = z.union([z.iso.datetime({ offset: true }), z.iso.date()], {
  error: 'Write a date or a time, such as 2030-01-31 or 2030-01-31T09:00:00Z',
});

export const auditFilter = z.object({
  category: auditCategory.optional(),
  outcome: decision.shape.outcome.optional(),
  personId: z.string().optional().describe('Who did it or answered'),
  projectId: z.string().optional(),
  sessionId: z.string().optional(),
  rule: z.string().max(4000).optional().describe('A part of the rule'),
  layer: ruleLayer.optional(),
  text: z.string().max(1000).optional().describe('A part of the action, subject, person, rule or details'),
  from: moment.optional().describe('The first moment, or the first day in UTC'),
  to: moment.optional().describe('The last moment, or the last day in UTC'),
});
export type AuditFilter = z.infer<typeof auditFilter>;

export const auditQuery = auditFilter.extend({
  before: z.coerce
    .number()
    .int()
    .positive()
    .optional()
    .describe('The id of the last entry of the page before'),
  limit: z.coerce.number().int().min(1).max(500).default(50),
});

/** Newest first. */
export const auditPage = z.object({ entries: z.array(namedAuditEntry), more: z.boolean() });

export const auditFormat = z.enum(['csv', 'jsonl']);
export type AuditFormat = z.infer<typeof auditFormat>;

export const explainedAuditEntry = namedAuditEntry.extend({
  origin: namedAuditEntry
    .optional()
    .describe('The entry that added the deciding rule, trusted the deciding hook or chose the deciding mode'),
});
