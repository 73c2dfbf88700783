// The allow-list of a share. A kind of row or a field that is not named here never leaves the server.
// What is a plain `z.string()` or `z.unknown()` is redacted; literals, enums and formats are Berth's own.
import { z } from 'zod';
import { author } from './accounts';
import { agentLabel } from './agents';
import { approvalAnswer, question } from './approvals';
import { lineRange, mention } from './attachments';
import { imageBlock, textBlock, usage } from './content';
import { turnOutcome } from './events';
import { hookRun } from './hooks';
import { decision as fullDecision, sessionPolicy } from './permissions';
import { summaryTrigger } from './resets';
import { mailHead } from './team';
import { toolDetails } from './tool-details';

export const rowKey = z.stringFormat('row', /^\d{1,15}\.\d{1,6}$/);

function row<Kind extends string, Shape extends z.ZodRawShape>(
  kind: Kind,
  shape: Shape,
): z.ZodObject<{ kind: z.ZodLiteral<Kind>; key: typeof rowKey } & Shape> {
  return z.object({ kind: z.literal(kind), key: rowKey, ...shape });
}

const seqs = z.array(z.number()).readonly();
const decision = fullDecision.omit({ otherRules: true });
const prose = { text: z.string(), streaming: z.boolean() };
const image = imageBlock.extend({ source: imageBlock.shape.source.extend({ data: z.base64() }) });

const call = row('tool', {
  callId: z.string().optional(),
  name: z.string(),
  input: z.unknown(),
  startedAt: z.iso.datetime().optional(),
  result: z
    .object({
      content: z.array(z.discriminatedUnion('type', [textBlock, image])),
      isError: z.boolean(),
      details: toolDetails.optional(),
    })
    .optional(),
  approval: z
    .object({
      id: z.string(),
      waiting: z.boolean(),
      questions: z.array(question.extend({ options: z.array(z.object({ label: z.string() })) })).optional(),
      answered: z.object({ answer: approvalAnswer, person: author }).optional(),
    })
    .optional(),
  decision: decision.optional(),
});

const otherRows = [
  row('message', {
    messageId: z.string(),
    text: z.string(),
    author: author.optional(),
    source: z.string().optional(),
    mail: mailHead.optional(),
    at: z.iso.datetime(),
    mentions: z.array(mention.omit({ seen: true })).optional(),
    selection: z.object({ path: z.string(), lines: lineRange, text: z.literal('') }).optional(),
  }),
  row('text', prose),
  row('thinking', prose),
  row('compaction', {
    outcome: z.enum(['trimmed', 'summarised', 'cleared']),
    tokens: z.object({ before: z.number(), after: z.number() }).optional(),
    summary: z.object({ text: z.string(), trigger: summaryTrigger, excerpt: z.boolean() }).optional(),
  }),
  row('hook', { run: hookRun.omit({ callId: true, input: true, halt: true }), deeds: z.array(z.string()) }),
  row('network', { host: z.string(), port: z.number(), decision, laterSeqs: seqs }),
  row('stance', { stance: sessionPolicy, person: author.optional() }),
  row('notice', { level: z.enum(['info', 'warning']), text: z.string() }),
  row('recovered', {}),
  row('interrupted', {}),
  row('failed', { code: z.string(), message: z.string() }),
] as const;

/** A row under a subagent's call. */
export const nestedItem = z.discriminatedUnion('kind', [...otherRows, call]);

const subagent = agentLabel.extend({
  id: z.string(),
  task: z.string(),
  items: z.array(nestedItem).readonly(),
  seqs,
  usage,
  stepsLeft: z.number(),
  retrying: z.boolean(),
  outcome: turnOutcome.optional(),
});

export const sharedItem = z.discriminatedUnion('kind', [
  ...otherRows,
  call.extend({ subagent: subagent.optional() }),
]);
export type SharedItem = z.infer<typeof sharedItem>;
