import { z } from 'zod';
import { author } from './accounts';
import { agentEvents, agentLabel } from './agents';
import { approvalAnswer, approvalRequest } from './approvals';
import { checkpointEvents } from './checkpoints';
import { choreEvents } from './chores';
import { attachments, mention, seenFile } from './attachments';
import { commandEvents } from './commands';
import { inputBlock, replyBlock, toolSpec, usage } from './content';
import { hookEvents } from './hooks';
import { jobEvents } from './jobs';
import { knowledgeEvents } from './knowledge';
import { modelChoice } from './models';
import { decision, judgedCall, sessionPolicy } from './permissions';
import { planEvents } from './plans';
import { resetEvents } from './resets';
import { setupEvents } from './setup';
import { mailHead, teamEvents } from './team';
import { todo } from './todos';
import { toolDetails } from './tool-details';

export const MAIN_AGENT = 'main';

export const turnOutcome = z.enum(['finished', 'interrupted', 'error']);
export type TurnOutcome = z.infer<typeof turnOutcome>;

const message = {
  messageId: z.string(),
  text: z.string(),
  author: author.optional(),
  source: z.string().optional().describe('What wrote it, if no person did'),
  command: z.string().optional().describe('The slash command that it invokes'),
  mail: mailHead.optional().describe('Where one agent of a team wrote it to another'),
  ...attachments.shape,
};
const judgedUse = {
  callId: z.string(),
  name: z.string(),
  paths: z.array(z.string()),
  decision,
  judged: judgedCall,
};

/** What can happen in a session. Released payloads are stored for good, so they only gain optional fields. */
export const eventPayload = z.discriminatedUnion('type', [
  /** Entered the agent's inbox. */
  z.object({
    type: z.literal('message.queued'),
    ...message,
    afterWork: z.boolean().optional().describe('It waits until all before it is answered'),
  }),
  /** Left the inbox and joined the history. */
  z.object({
    type: z.literal('message.delivered'),
    ...message,
    content: z
      .array(inputBlock)
      .optional()
      .describe('What the model got in place of the text; empty if Berth dealt with the message itself'),
    withheld: z.boolean().optional().describe('Its author could no longer drive, so no agent got it'),
    mentions: z.array(mention).optional(),
    checkpointId: z.string().optional().describe('Taken just before it'),
  }),
  ...commandEvents,

  z.object({ type: z.literal('turn.started') }),
  /** The server started again in the middle of this turn. */
  z.object({ type: z.literal('turn.recovered') }),
  z.object({
    type: z.literal('turn.ended'),
    messageIds: z.array(z.string()),
    outcome: turnOutcome,
    error: z.object({ code: z.string(), message: z.string() }).optional(),
  }),

  /** The system prompt and tools, frozen from here on. */
  z.object({
    type: z.literal('agent.configured'),
    system: z.string(),
    tools: z.array(toolSpec),
    window: z.number().optional().describe("The model's window that they were fitted to, in tokens"),
    leftOut: z.array(z.string()).optional().describe('Tools and MCP servers that did not fit'),
    plainNotes: z
      .boolean()
      .optional()
      .describe('Reminders are sent as notes in brackets, without their tags'),
  }),
  /** Text for the model alone, exactly as it was sent. */
  z.object({ type: z.literal('reminder.added'), kind: z.string(), text: z.string() }),
  ...resetEvents,
  ...checkpointEvents,
  ...agentEvents,
  ...teamEvents,

  z.object({
    type: z.literal('model.replied'),
    endpoint: z.string(),
    endpointId: z.string().optional(),
    model: z.string(),
    content: z.array(replyBlock).describe('What joins the history; empty when the reply was discarded'),
    lastingThinking: z.boolean().optional().describe('Its thinking outlasts an edit of the history'),
    stopReason: z
      .string()
      .describe("The API's reason, or Berth's own, such as `interrupted` for text that Stop cut short"),
    usage,
  }),
  z.object({
    type: z.literal('model.retrying'),
    attempt: z.number(),
    maxAttempts: z.number(),
    delayMs: z.number(),
    reason: z.string(),
  }),
  /** A billed model call that has no `model.replied`, such as an attempt that was cut off. */
  z.object({ type: z.literal('usage.metered'), endpointId: z.string().optional(), model: z.string(), usage }),
  /** A person chose the session's endpoint or model. */
  z.object({ type: z.literal('model.chosen'), ...modelChoice.shape }),

  z.object({ type: z.literal('tool.started'), ...judgedUse }),
  /** A rule, the mode or a person said no. Its `tool.finished` follows. */
  z.object({ type: z.literal('tool.refused'), ...judgedUse }),
  /** Comes without `tool.started` when the call was invalid, refused or never reached. */
  z.object({
    type: z.literal('tool.finished'),
    callId: z.string(),
    name: z.string(),
    content: z.array(inputBlock),
    isError: z.boolean(),
    details: toolDetails.optional(),
    polled: z.boolean().optional().describe('The call waited for something, so repeating it is no fault'),
    cwd: z.string().optional().describe("The agent's working directory from now on"),
    seen: seenFile.optional().describe('File content it now knows'),
  }),
  /** A process in the sandbox asked the proxy for this host. */
  z.object({ type: z.literal('network.decided'), host: z.string(), port: z.number(), decision }),
  z.object({ type: z.literal('todos.updated'), todos: z.array(todo) }),
  z.object({ type: z.literal('stance.changed'), ...sessionPolicy.shape, person: author.optional() }),
  z.object({
    type: z.literal('approval.requested'),
    approvalId: z.string(),
    request: approvalRequest,
    asker: agentLabel.optional().describe('Unless the main agent asks'),
  }),
  z.object({
    type: z.literal('approval.answered'),
    approvalId: z.string(),
    answer: approvalAnswer,
    person: author,
  }),
  /** It needs no answer any more: the turn was stopped, or the mode or rules now decide. */
  z.object({ type: z.literal('approval.withdrawn'), approvalId: z.string() }),
  ...hookEvents,
  ...jobEvents,
  ...choreEvents,
  ...planEvents,
  ...knowledgeEvents,
  ...setupEvents,

  /** `to` took the session over, at the wish of `person`. */
  z.object({ type: z.literal('owner.changed'), from: author, to: author, person: author }),

  /** A person saved, moved or deleted these files. */
  z.object({ type: z.literal('files.edited'), paths: z.array(z.string()) }),

  /** Text for people alone. */
  z.object({ type: z.literal('notice.posted'), level: z.enum(['info', 'warning']), text: z.string() }),
]);
export type EventPayload = z.infer<typeof eventPayload>;
export type EventType = EventPayload['type'];

const envelope = z.object({
  seq: z.number().int(),
  version: z.number().int().describe("Of this type's payload"),
  at: z.string().describe('ISO 8601'),
  agentId: z.string(),
  userId: z.string().optional().describe('The person who caused it'),
});

export const sessionEvent = z.intersection(envelope, eventPayload);
export type SessionEvent = z.infer<typeof envelope> & EventPayload;
export type EventOf<Type extends EventType> = Extract<SessionEvent, { type: Type }>;
export type PayloadOf<Type extends EventType> = Extract<EventPayload, { type: Type }>;

/** Oldest first. A page read backwards starts at a step boundary, so it can be shown on its own. */
export const eventPage = z.object({ events: z.array(sessionEvent), more: z.boolean() });
export type EventPage = { events: SessionEvent[]; more: boolean };
