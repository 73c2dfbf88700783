import { z } from 'zod';
import { modelChoice } from './models';

/** The `source` of the message in which one agent gives another its task. */
export const TASK_SOURCE = 'task';

const role = z.enum(['subagent', 'teammate', 'reviewer']);

/** A kind of task that takes only some tools. Each tool says which it suits. */
const work = z.enum(['research', 'review']);
export type Work = z.infer<typeof work>;

/** How people tell one of a session's agents from the others. */
export const agentLabel = z.object({
  role: role.optional(),
  type: z.string().describe("Such as `Explore`, or a teammate's name"),
  description: z.string().describe('Its task, in a few words'),
});
export type AgentLabel = z.infer<typeof agentLabel>;

/** How an agent differs from the main one. Nothing in it can allow what the session does not. */
export const agentProfile = agentLabel.extend({
  role,
  instructions: z.string().describe('The last section of its system prompt'),
  tools: z.array(z.string()).optional().describe('The only tools that it is offered, named as in rules'),
  work: work.optional().describe('It is offered only the tools that suit this'),
  deny: z.array(z.string()).describe('More deny rules. One without a specifier also takes its tool away'),
  readOnly: z.boolean().describe('It works in the read-only scope, whatever the mode'),
  modelSize: modelChoice.shape.size.optional().describe("By default the session's"),
  maxSteps: z.number().optional().describe('After so many replies in a turn it gets one more, without calls'),
});
export type AgentProfile = z.infer<typeof agentProfile>;

export const agentEvents = [
  /** This event's agent started another, whose events have `startedId` as their `agentId`. */
  z.object({
    type: z.literal('agent.started'),
    startedId: z.string(),
    callId: z.string().optional().describe('The call that waits for it. The agent ends with that call'),
    profile: agentProfile,
  }),
  /** Berth changed the agent's working directory. */
  z.object({ type: z.literal('agent.moved'), cwd: z.string() }),
] as const;
