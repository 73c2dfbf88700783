import { z } from 'zod';
import { author } from './accounts';
import { pendingApproval } from './approvals';
import { attachments, MAX_IMAGES, selection } from './attachments';
import { usage } from './content';
import { modelChoice } from './models';
import { mode, sessionPolicy } from './permissions';
import { sandboxState } from './sandbox';
import { mailHead } from './team';
import { todo } from './todos';

export const MAX_MESSAGE_BYTES = 1024 * 1024;

export const sessionStatus = z.enum(['waiting', 'running', 'error', 'idle']);
export type SessionStatus = z.infer<typeof sessionStatus>;

export const sessionSummary = z.object({
  id: z.string(),
  projectId: z.string(),
  title: z.string().nullable().describe('Null until the first message'),
  owner: author,
  ref: z.string().describe('What the session started from'),
  branch: z.string().describe('The branch that it pushes to'),
  status: sessionStatus,
  mode,
  team: z.boolean(),
  createdAt: z.string(),
  updatedAt: z.string(),
  archivedAt: z.string().nullable(),
});
export type SessionSummary = z.infer<typeof sessionSummary>;

export const sessionList = z.object({ sessions: z.array(sessionSummary), more: z.boolean() });

const queuedMessage = attachments.extend({
  messageId: z.string(),
  text: z.string(),
  author: author.optional(),
  source: z.string().optional(),
  mail: mailHead.optional(),
});

export const sessionState = sessionSummary.extend({
  seq: z.number(),
  todos: z.array(todo),
  ...sessionPolicy.shape,
  pending: z.array(pendingApproval),
  queued: z.array(queuedMessage).describe("In the main agent's inbox"),
  queuedForTeammates: z.array(queuedMessage.extend({ agentId: z.string() })).describe("People's messages"),
  atWork: z.array(z.string()).describe('The agents that are in a turn, or have a message to take'),
  model: modelChoice,
  usage,
  contextTokens: z.number().describe("The size of the main agent's last request and reply"),
  sandbox: sandboxState,
  present: z.array(author).describe('Who has a socket open, in the order of their coming'),
});
export type SessionState = z.infer<typeof sessionState>;

export const newSession = z.object({
  projectId: z.string(),
  ref: z
    .string()
    .min(1)
    .max(255)
    .optional()
    .describe(
      'A branch, tag or commit to start from, or the branch that an existing `branch` goes into; else the default branch',
    ),
  branch: z
    .string()
    .trim()
    .max(1000)
    .optional()
    .describe(
      "The one that it pushes to; else a name from the project's pattern. One that exists is carried on from its " +
        'tip, with its open pull request. The default branch is refused',
    ),
  pullRequest: z
    .number()
    .int()
    .positive()
    .optional()
    .describe("The number of an open one to carry on, with its branch and base. A fork's is refused"),
  ...sessionPolicy.partial().shape,
  team: z
    .boolean()
    .optional()
    .describe('Gives the agent a task board and teammates. It cannot be changed later'),
  model: modelChoice
    .partial()
    .strict()
    .optional()
    .describe("Else the main model of the project's default endpoint"),
});
export type NewSession = z.infer<typeof newSession>;

export const sessionChanges = z.object({ title: z.string().trim().min(1).max(200).optional() });

export const newMessage = z
  .object({
    text: z.string(),
    id: z.string().min(1).max(200).optional().describe('The same id twice is one message'),
    imageIds: z
      .array(z.string().max(200))
      .max(MAX_IMAGES, `A message can have at most ${MAX_IMAGES} images`)
      .optional(),
    selection: selection.optional(),
  })
  .refine(({ text, imageIds = [] }) => text.trim() !== '' || imageIds.length > 0, {
    path: ['text'],
    error: 'A message needs some text',
  });
export type NewMessage = z.infer<typeof newMessage>;

const somePaths = z.object({ paths: z.array(z.string()).describe('The first 100'), total: z.number() });

/** What git ignores in a workspace, and so never publishes. */
export const ignoredPaths = z.object({
  files: somePaths.describe('An archive keeps these'),
  folders: somePaths.describe('An archive leaves these out'),
});
export type IgnoredPaths = z.infer<typeof ignoredPaths>;
