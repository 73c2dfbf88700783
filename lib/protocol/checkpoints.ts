import { z } from 'zod';
import { author } from './accounts';

/** Of a new or changed file. */
export const MAX_CHECKPOINT_FILE_BYTES = 20 * 1024 * 1024;
export const MAX_IGNORED_FILE_BYTES = 1024 * 1024;
export const MAX_LISTED_FILES = 5000;

export const rewindScope = z.enum(['files', 'conversation', 'both']);
export type RewindScope = z.infer<typeof rewindScope>;

export const checkpoint = z.object({
  id: z.string(),
  seq: z
    .number()
    .int()
    .describe("It holds what came before: its message's `message.delivered`, or the event after its turn"),
  at: z.string(),
  text: z.string().describe('The start of the message'),
  rewound: z.boolean().describe('Its message is no longer in the conversation'),
  filesLost: z.string().optional().describe('Why it holds only the conversation'),
});
export type Checkpoint = z.infer<typeof checkpoint>;
export const checkpointList = z.object({
  checkpoints: z.array(checkpoint).describe('One from just before each message of a person'),
  turnEnds: z
    .array(checkpoint)
    .describe("One from each turn's end, with the text of the last message before it"),
});
export type CheckpointList = z.infer<typeof checkpointList>;

const path = z.string().max(5000).describe('From the root of the workspace; a folder ends with a slash');

export const uncoveredPath = z.object({
  path,
  reason: z.enum(['ignored', 'large', 'repository', 'unreadable']),
});
export type UncoveredPath = z.infer<typeof uncoveredPath>;

export const changedSince = z.object({ path, change: z.enum(['added', 'modified', 'deleted']) });
export type ChangedSince = z.infer<typeof changedSince>;

const conflicts = z
  .array(path)
  .max(MAX_LISTED_FILES)
  .describe(
    "Where the checkpoint clashes with merged work. Text gets conflict markers; other files stay others'",
  );

export const changesSince = z.object({
  files: z.array(changedSince).max(MAX_LISTED_FILES).describe('What happened since, and is taken back'),
  total: z.number().int(),
  conflicts,
  keepsMerged: z.boolean().describe("Other people's work was merged since, and stays"),
  merge: z.enum(['closes', 'reopens']).optional().describe('What happens to a merge that is, or was, open'),
  uncovered: z.array(uncoveredPath).max(MAX_LISTED_FILES).describe('What a rewind leaves as it is'),
});
export type ChangesSince = z.infer<typeof changesSince>;

export const rewindPreview = z.object({
  checkpoint,
  messages: z.number().int().describe("People's messages that would leave the conversation"),
  changes: changesSince.optional().describe('Absent if the files cannot be rewound; `filesLost` says why'),
});
export type RewindPreview = z.infer<typeof rewindPreview>;

export const forkRequest = z.object({ checkpointId: z.string() });
export const rewindRequest = forkRequest.extend({ scope: rewindScope });
export type RewindRequest = z.infer<typeof rewindRequest>;

const rewound = z.object({
  undoId: z.string().describe('A checkpoint from just before the rewind; rewind to it to undo'),
  files: z.number().int().describe('How many were restored or removed'),
});
export const rewindOutcome = rewound.extend({ conflicts });
export type RewindOutcome = z.infer<typeof rewindOutcome>;

export const checkpointEvents = [
  /** Their files could not be saved, or went to make room. The conversation can still be rewound to them. */
  z.object({ type: z.literal('checkpoint.lost'), checkpointIds: z.array(z.string()), reason: z.string() }),
  z.object({
    type: z.literal('session.rewound'),
    ...rewindRequest.shape,
    ...rewound.shape,
    to: z.number().int().describe('The session is again as it was just before this seq'),
    undoes: z.boolean().describe('`to` is an earlier rewind'),
    contextTokens: z.number().optional(),
    person: author,
  }),
  /** All before it was copied from another session. */
  z.object({
    type: z.literal('session.forked'),
    sessionId: z.string(),
    title: z.string().nullable(),
    paths: z
      .array(z.string())
      .optional()
      .describe('Of the plan that was approved there, which bind this session too'),
  }),
] as const;
