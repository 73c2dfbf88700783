import { z } from 'zod';
import { author } from './accounts';
import { mode } from './permissions';
import { planPaths } from './plan-paths';
import { sessionSummary } from './sessions';

const version = z.number().int().min(1);
const line = z.number().int().min(1);
const remark = z.string().trim().max(10_000, 'A comment can be at most 10,000 characters');

/** Comments name lines, so every plan is stored with one kind of line ending. */
export const planText = z
  .string()
  .max(100_000, 'A plan can be at most 100,000 characters')
  .overwrite((text) => text.replaceAll(/\r\n?/g, '\n').trim())
  .min(1, 'A plan needs some text');

const storedPaths = z
  .array(z.string())
  .optional()
  .describe("Globs from the repository's root. Without them the plan covers everything");

export const lineRange = z.object({ first: line, last: line });
export type LineRange = z.infer<typeof lineRange>;

export const reviewDecision = z.enum(['approve', 'changes', 'reject']);
export type ReviewDecision = z.infer<typeof reviewDecision>;

export const planOutcome = z.enum(['approved', 'changes_requested', 'rejected']);
export type PlanOutcome = z.infer<typeof planOutcome>;

export const planStatus = z
  .enum(['pending', ...planOutcome.options, 'withdrawn'])
  .describe('`withdrawn`: the turn was stopped, or plan mode was left, before a decision');
export type PlanStatus = z.infer<typeof planStatus>;

export const nextMode = mode.exclude(['plan']);
export type NextMode = z.infer<typeof nextMode>;

const ofVersion = {
  planVersion: version,
  text: z.string(),
  paths: storedPaths,
  nextMode: nextMode.optional(),
};

/** An event's own `version` is that of its payload, so the plan's is `planVersion`. */
export const planEvents = [
  /** This version was sent for review. Its `approval.requested` follows. */
  z.object({
    type: z.literal('plan.proposed'),
    ...ofVersion,
    callId: z.string(),
    widens: z.boolean().optional().describe('It asks for other paths during the work, and changes no mode'),
    person: author.optional().describe('Who asked for them, if not the agent. Then no call has this id'),
    reason: z.string().optional(),
  }),
  /** A person made this version from the one before, with another text, paths or mode. The review goes on with it. */
  z.object({ type: z.literal('plan.edited'), ...ofVersion, person: author }),
  z.object({
    type: z.literal('plan.commented'),
    planVersion: version,
    text: z.string(),
    lines: lineRange.optional(),
    person: author,
  }),
  z.object({
    type: z.literal('plan.reviewed'),
    planVersion: version,
    decision: reviewDecision,
    comment: z.string().optional(),
    person: author,
  }),
  /** Ends the review. Its `approval.answered` follows. */
  z.object({ type: z.literal('plan.decided'), planVersion: version, outcome: planOutcome, person: author }),
  /** The mode that an approval is to move the session to. */
  z.object({ type: z.literal('plan.configured'), nextMode }),
] as const;

export const newReview = z.object({ version, decision: reviewDecision, comment: remark.optional() });
export type NewReview = z.infer<typeof newReview>;

export const newComment = z.object({
  version,
  text: remark.min(1, 'A comment needs some text'),
  lines: lineRange.optional().describe('From 1, both included; without them it is about the whole plan'),
});
export type NewComment = z.infer<typeof newComment>;

export const planEdit = z.object({
  version: version.describe('The version that was edited'),
  text: planText,
  paths: planPaths.nullish().describe('Left out, they stay. Null covers everything'),
});
export type PlanEdit = z.infer<typeof planEdit>;

export const newWidening = z.object({
  paths: planPaths.describe('To add to the approved ones'),
  reason: remark.optional().describe('For the reviewers'),
});
export type NewWidening = z.infer<typeof newWidening>;

export const planVersion = z.object({ version, text: z.string() });

const said = { seq: z.number(), at: z.string(), version, person: author };

export const planComment = z.object({ ...said, text: z.string(), lines: lineRange.optional() });
export type PlanComment = z.infer<typeof planComment>;

export const planReview = z.object({
  ...said,
  decision: reviewDecision,
  comment: z.string().optional(),
  discounted: z.enum(['owner', 'editor', 'lapsed']).optional().describe('Why this approval does not count'),
});

export const planState = planVersion.extend({
  session: sessionSummary
    .pick({ id: true, projectId: true, owner: true, mode: true, status: true })
    .extend({ title: z.string().nullable().describe('Null also where you may not view the session') }),
  rights: z.object({ view: z.boolean(), drive: z.boolean() }).describe('Yours, in the session'),
  status: planStatus,
  paths: storedPaths,
  approvedPaths: z.array(z.string()).optional().describe('What a push is held to now, if anything'),
  widening: z
    .object({ person: author.optional().describe('Else the agent'), reason: z.string().optional() })
    .optional()
    .describe('Set if the newest review is of wider paths. Until it approves them, the earlier plan stands'),
  approvals: z.object({
    required: z.number().describe('At 0, any one approval decides'),
    given: z.number().describe('Those of this version that count'),
    yours: z.enum(['owner', 'editor']).optional().describe("Why the caller's would not count"),
  }),
  nextMode,
  takesComments: z.boolean(),
  versions: z.array(
    z.object({
      seq: z.number(),
      at: z.string(),
      version,
      editor: author.optional().describe('Else the agent'),
      paths: storedPaths,
      widens: z.boolean().describe('It began a review of wider paths'),
      nextMode,
      modeOnly: z.boolean().describe('It differs from the one before only in its mode after approval'),
    }),
  ),
  comments: z.array(planComment),
  reviews: z.array(planReview),
});
export type PlanState = z.infer<typeof planState>;

export const changedFile = z.object({
  path: z.string(),
  change: z.enum(['added', 'modified', 'deleted']),
  named: z
    .enum(['file', 'folder', 'no'])
    .describe('Whether an approved plan names it, or only a folder above it'),
  outside: z.boolean().optional().describe("Set if the approved plan's paths do not cover it"),
});
export type ChangedFile = z.infer<typeof changedFile>;

export const changedFiles = z.object({
  files: z.array(changedFile).describe('Those outside the paths come first, then those that no plan names'),
  total: z.number().describe('More than are listed, if there are very many'),
});
export type ChangedFiles = z.infer<typeof changedFiles>;

export const MAX_BASE_FILE_BYTES = 1024 * 1024;

/** What lies at a path in the commit that a session started from. */
export const baseEntry = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('folder'),
    entries: z.array(z.object({ name: z.string(), folder: z.boolean() })).describe('Folders first'),
  }),
  z.object({
    kind: z.literal('file'),
    text: z.string().nullable().describe('Null if it is over 1 MB, or is not text'),
  }),
]);
export type BaseEntry = z.infer<typeof baseEntry>;
