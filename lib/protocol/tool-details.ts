import { z } from 'zod';
import { cellDetails } from './cells';
import { diagnosticsDetails } from './diagnostics';
import { diffPageDetails, reviewDetails } from './review';
import { proposalDetails } from './setup-proposals';
import { pageDetails, searchDetails } from './web';

export const diffHunk = z.object({
  oldStart: z.number(),
  newStart: z.number(),
  lines: z.array(z.string()).describe('Each starts with a space, + or -'),
});
export type DiffHunk = z.infer<typeof diffHunk>;

export const fileDiff = z.object({
  added: z.number(),
  removed: z.number(),
  hunks: z.array(diffHunk),
  truncated: z.boolean(),
});
export type FileDiff = z.infer<typeof fileDiff>;

/** What the chat shows of a call beyond the text that the model got. Paths are absolute. */
export const toolDetails = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('job'), jobId: z.string() }),
  z.object({
    kind: z.literal('read'),
    path: z.string(),
    startLine: z.number(),
    lineCount: z.number(),
    answeredBy: z.string().optional(),
  }),
  pageDetails,
  searchDetails,
  z.object({ kind: z.literal('image'), path: z.string(), width: z.number(), height: z.number() }),
  fileDiff.extend({ kind: z.literal('diff'), path: z.string(), created: z.boolean() }),
  z.object({
    kind: z.literal('matches'),
    count: z.number(),
    truncated: z.boolean(),
    base: z.string().optional().describe('The folder that the listed paths start from'),
  }),
  cellDetails,
  diagnosticsDetails,
  diffPageDetails,
  reviewDetails,
  proposalDetails,
  z.object({
    kind: z.literal('command'),
    exitCode: z.number().nullable(),
    durationMs: z.number(),
    timedOut: z.boolean(),
  }),
]);
export type ToolDetails = z.infer<typeof toolDetails>;
